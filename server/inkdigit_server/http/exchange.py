"""What passes between a connection and the site that answers on it."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, Protocol, TypeAlias

import msgspec
from msgspec import Struct

from inkdigit_engine.errors import InkdigitError
from inkdigit_server.admission import Upload

JSON = b"content-type: application/json\r\n"


class Request(Struct, gc=False):
    method: bytes
    path: bytes
    """As sent, with its percent signs."""
    query: bytes
    headers: dict[bytes, bytes]
    """By lower-case name."""
    id: str
    body: bytes = b""


class Response(Struct, frozen=True, gc=False):
    body: bytes
    status: int = 200
    headers: bytes = JSON
    """Whole lines. The connection adds the length, the date and the request's id."""


class Pending(Struct, frozen=True):
    """A step that waits. The future is cancelled if the caller hangs up."""

    future: Future[Any] | asyncio.Future[Any]
    then: Callable[[Any], "Step"]
    """Called on the event loop with the future's result."""


Step: TypeAlias = Response | Pending
Handler: TypeAlias = Callable[[Request], Step]
"""Runs on the event loop, so it must not block."""


class Site(Protocol):
    def route(self, request: Request) -> Handler:
        """Called before the body is read, so that raising refuses it at no cost."""

    def upload(self) -> Upload:
        """Return the room for a body that arrives in pieces."""

    def failed(self, request: Request, error: Exception) -> Response: ...


class HttpError(InkdigitError):
    """A refusal that has no meaning outside HTTP."""

    def __init__(self, status: int, message: str, headers: bytes = b"") -> None:
        super().__init__(message)
        self.status, self.headers = status, headers


def json_response(value: object) -> Response:
    return Response(msgspec.json.encode(value))
