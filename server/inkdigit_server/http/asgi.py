"""Lets ASGI apps and middleware answer, with whole bodies in and out."""

import asyncio
from collections.abc import Awaitable, Callable, MutableMapping
from typing import Any, TypeAlias
from urllib.parse import unquote

from inkdigit_server.admission import Room, Upload
from inkdigit_server.http.errors import error_response
from inkdigit_server.http.exchange import Handler, Pending, Request, Response

Message: TypeAlias = MutableMapping[str, Any]
Receive: TypeAlias = Callable[[], Awaitable[Message]]
Send: TypeAlias = Callable[[Message], Awaitable[None]]
App: TypeAlias = Callable[[Message, Receive, Send], Awaitable[None]]

_REQUEST = "inkdigit.request"
_BODIES_AT_ONCE = 4


class AppSite:
    """A site that is one ASGI app, and takes bodies of up to `most_bytes`."""

    def __init__(self, app: App, most_bytes: int) -> None:
        self._handler, self._most_bytes = handler_of(app), most_bytes
        self._room = Room(_BODIES_AT_ONCE * most_bytes)

    def route(self, request: Request) -> Handler:
        return self._handler

    def upload(self) -> Upload:
        return Upload(self._room, self._most_bytes)

    def failed(self, request: Request, error: Exception) -> Response:
        return error_response(error)


def handler_of(app: App) -> Handler:
    return lambda request: Pending(asyncio.create_task(_ask(app, request)), lambda reply: reply)


def app_of(handler: Handler, failed: Callable[[Request, Exception], Response]) -> App:
    """Return an app to wrap in middleware and give to `handler_of`."""

    async def app(scope: Message, receive: Receive, send: Send) -> None:
        try:
            step = handler(scope[_REQUEST])
            while isinstance(step, Pending):
                step = step.then(await asyncio.wrap_future(step.future))
        except Exception as error:
            step = failed(scope[_REQUEST], error)
        headers = [line.split(b": ", 1) for line in step.headers.splitlines()]
        await send({"type": "http.response.start", "status": step.status, "headers": headers})
        await send({"type": "http.response.body", "body": step.body})

    return app


async def _ask(app: App, request: Request) -> Response:
    scope = {
        "type": "http",
        "asgi": {"version": "3.0", "spec_version": "2.4"},
        "http_version": "1.1",
        "method": request.method.decode(),
        "path": unquote(request.path),
        "raw_path": request.path,
        "query_string": request.query,
        "headers": list(request.headers.items()),
        _REQUEST: request,
    }
    incoming: asyncio.Queue[Message] = asyncio.Queue()
    incoming.put_nowait({"type": "http.request", "body": request.body})
    outgoing: asyncio.Queue[Message] = asyncio.Queue()
    await app(scope, incoming.get, outgoing.put)
    start, *parts = (outgoing.get_nowait() for _ in range(outgoing.qsize()))
    lines = [b"%b: %b" % (name, value) for name, value in start.get("headers", ())]
    if any(len(line.splitlines()) > 1 or line.endswith((b"\r", b"\n")) for line in lines):
        raise ValueError("A header holds a line break.")
    headers = b"".join(line + b"\r\n" for line in lines if not line.startswith(b"content-length:"))
    return Response(b"".join(part.get("body", b"") for part in parts), start["status"], headers)
