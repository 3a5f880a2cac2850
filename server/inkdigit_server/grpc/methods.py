"""How a face describes its methods."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any, TypeAlias

from google.protobuf.message import Message
from msgspec import Struct

from inkdigit_server.monitoring.origin import Origin


class Later(Struct, frozen=True):
    """A response that waits. The future is cancelled if the call ends first."""

    future: Future[Any]
    response: Callable[[Any], Message]
    """Called with the future's result."""


Reply: TypeAlias = Message | Later
Answer: TypeAlias = Callable[[Any, Origin], Sequence[Reply]]
"""Gives the responses to one request. It runs on the port's thread, so it must not block."""


class Method(Struct, frozen=True):
    request_type: type[Message]
    answer: Answer
    face: str = "grpc"
    streams: bool = False
    """Whether a call has any number of requests, rather than one."""
    probe: bool = False
    """Whether it asks about health, and so needs no token and leaves no trace."""


def of_service(name: str, methods: dict[str, Method]) -> dict[bytes, Method]:
    """Return the methods by the paths that calls name."""
    return {f"/{name}/{own}".encode(): method for own, method in methods.items()}
