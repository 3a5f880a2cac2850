"""A route says both how a request is answered and how the OpenAPI document describes it."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import unquote

from inkdigit_server.http.exchange import Handler, HttpError, Step

PARAMETER = re.compile(r"\{(\w+)\}")


class Route(NamedTuple):
    method: str
    path: str
    answer: Callable[..., Step]
    """Takes the request, and each `{parameter}` of the path by name."""
    summary: str
    reply: Any
    """The type of the JSON that it gives, or None for text."""
    body: Any = None
    """The type of the JSON that it takes, or `bytes` for images."""
    query: Mapping[str, dict[str, Any]] = {}
    """The JSON Schema of each parameter."""
    public: bool = False
    """Whether it answers without a token."""


def find_route(routes: Sequence[Route], method: bytes, path: bytes) -> tuple[Route, Handler] | None:
    """Return None for a path that no route has, and raise if only the method is wrong."""
    wanted = "GET" if method == b"HEAD" else method.decode()
    for route in routes:
        pattern = PARAMETER.sub(r"(?P<\1>[^/]+)", route.path.replace(".", r"\.")) + "/?"
        if not (found := re.fullmatch(pattern, path.decode(errors="replace"))):
            continue
        if route.method != wanted:
            allow = f"allow: {route.method}\r\n".encode()
            raise HttpError(405, f"{route.path} takes {route.method}, not {wanted}.", allow)
        values = {name: unquote(value) for name, value in found.groupdict().items()}
        return route, partial(route.answer, **values) if values else route.answer
    return None
