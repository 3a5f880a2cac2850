"""The capture page and its three calls, all behind one secret path."""

import asyncio
import hmac
from collections.abc import Callable
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from inkdigit_engine.errors import ImageError, InkdigitError
from inkdigit_engine.limits import check_bytes
from inkdigit_engine.result import Cause
from inkdigit_engine.shell.escaping import escape
from inkdigit_server import web
from inkdigit_server.collect.folder import Folder, FolderError, NotAddedError
from inkdigit_server.collect.labels import checked_label
from inkdigit_server.collect.pictures import bare_png
from inkdigit_server.errors import UnavailableError

# Bounds the memory that uploads hold. Others wait their turn, unread.
_UPLOADS_AT_ONCE = 8
# A phone that leaves the network never says so, and would keep its turn for ever.
_SILENCE_SECONDS = 30
_STATUSES = {NotAddedError: 404, UnavailableError: 408, FolderError: 507}


def capture_app(folder: Folder, secret: str, report: Callable[[str], None]) -> ASGIApp:
    """Return the app. `report` is given a line for each change to the folder."""
    turns = asyncio.Semaphore(_UPLOADS_AT_ONCE)
    working = asyncio.Lock()

    async def answer(work: Callable[[], dict[str, str]]) -> Response:
        def reply() -> dict[str, Any]:
            return work() | {
                "folder": escape(folder.root.resolve().name),
                "counts": [{"label": label, "count": n} for label, n in folder.counts().items()],
            }

        async with working:
            content = await run_in_threadpool(reply)
        return JSONResponse(content, headers={"Cache-Control": "no-store"})

    async def counts(request: Request) -> Response:
        return await answer(dict)

    async def add(request: Request) -> Response:
        def work() -> dict[str, str]:
            key = folder.add(label, bare_png(upload))
            report(f"Added an image of {label}.")
            return {"id": key, "label": label}

        label = checked_label(request.query_params.get("label", ""))
        check_bytes(int(request.headers.get("Content-Length", 0)))
        async with turns:
            upload = await _body(request)
            return await answer(work)

    async def remove(request: Request) -> Response:
        def work() -> dict[str, str]:
            label = folder.remove(request.path_params["id"])
            report(f"Took back an image of {label}.")
            return {"label": label}

        return await answer(work)

    routes = [
        *web.routes("collect.html"),
        Route("/counts", counts),
        Route("/images", add, methods=["POST"]),
        Route("/images/{id}", remove, methods=["DELETE"]),
    ]
    handlers: dict[Any, Any] = {InkdigitError: _refusal, ClientDisconnect: _refusal}
    return _behind(secret, Starlette(routes=routes, exception_handlers=handlers))


def _behind(secret: str, app: ASGIApp) -> ASGIApp:
    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        given, slash, _ = scope["path"][1:].partition("/")
        if not hmac.compare_digest(given.encode(errors="replace"), secret.encode()):
            error = "This link is not in use. Scan the code that `inkdigit collect` shows now."
            await JSONResponse({"error": error}, 404)(scope, receive, send)
        elif not slash:
            await RedirectResponse(f"/{secret}/")(scope, receive, send)
        else:
            await app({**scope, "root_path": f"/{secret}"}, receive, send)

    return guarded


async def _body(request: Request) -> bytes:
    body, chunks = bytearray(), request.stream()
    try:
        while chunk := await asyncio.wait_for(anext(chunks, b""), _SILENCE_SECONDS):
            body += chunk
            check_bytes(len(body))
    except TimeoutError:
        raise UnavailableError("The upload stalled. Check the Wi-Fi, and try again.") from None
    return bytes(body)


async def _refusal(request: Request, error: Exception) -> Response:
    too_large = isinstance(error, ImageError) and error.failure.cause is Cause.TOO_LARGE
    status = next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 400)
    return JSONResponse({"error": str(error)}, 413 if too_large else status)
