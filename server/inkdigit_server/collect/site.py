"""The capture page and its three calls, all behind one secret path."""

import asyncio
import hmac
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route

from inkdigit_engine.errors import ImageError, InkdigitError
from inkdigit_engine.limits import MAX_IMAGE_BYTES, check_bytes
from inkdigit_engine.shell.escaping import escape
from inkdigit_server import web
from inkdigit_server.collect.folder import Folder, FolderError, NotAddedError
from inkdigit_server.collect.labels import checked_label
from inkdigit_server.collect.pictures import bare_png
from inkdigit_server.http import exchange
from inkdigit_server.http.asgi import AppSite

_STATUSES = {NotAddedError: 404, FolderError: 507}


class CaptureSite(AppSite):
    """`report` is given a line for each change to the folder."""

    def __init__(self, folder: Folder, secret: str, report: Callable[[str], None]) -> None:
        routes = [*web.routes("collect.html"), *_calls(folder, report)]
        app = Starlette(
            routes=[Mount(f"/{secret}", routes=routes)],
            exception_handlers={InkdigitError: _refusal},
        )
        super().__init__(app, MAX_IMAGE_BYTES)
        self._secret = secret.encode()

    def route(self, request: exchange.Request) -> exchange.Handler:
        # Checked here, before the body is read, so that a stranger's upload takes no room.
        if not hmac.compare_digest(request.path[1:].partition(b"/")[0], self._secret):
            raise exchange.HttpError(
                404, "This link is not in use. Scan the code that `inkdigit collect` shows now."
            )
        try:
            check_bytes(int(request.headers.get(b"content-length", 0)))
        except ImageError as error:
            raise exchange.HttpError(413, str(error)) from None
        return super().route(request)


def _calls(folder: Folder, report: Callable[[str], None]) -> list[Route]:
    # One thread: the folder has one writer, and one photo at a time is in memory as pixels.
    thread = ThreadPoolExecutor(1)

    async def answer(work: Callable[[], dict[str, str]]) -> Response:
        def reply() -> dict[str, Any]:
            return work() | {
                "folder": escape(folder.root.resolve().name),
                "counts": [{"label": label, "count": n} for label, n in folder.counts().items()],
            }

        content = await asyncio.wrap_future(thread.submit(reply))
        return JSONResponse(content, headers={"Cache-Control": "no-store"})

    async def counts(request: Request) -> Response:
        return await answer(dict)

    async def add(request: Request) -> Response:
        label = checked_label(request.query_params.get("label", ""))
        upload = await request.body()

        def work() -> dict[str, str]:
            key = folder.add(label, bare_png(upload))
            report(f"Added an image of {label}.")
            return {"id": key, "label": label}

        return await answer(work)

    async def remove(request: Request) -> Response:
        def work() -> dict[str, str]:
            label = folder.remove(request.path_params["id"])
            report(f"Took back an image of {label}.")
            return {"label": label}

        return await answer(work)

    return [
        Route("/counts", counts),
        Route("/images", add, methods=["POST"]),
        Route("/images/{id}", remove, methods=["DELETE"]),
    ]


async def _refusal(request: Request, error: Exception) -> Response:
    status = next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 400)
    return JSONResponse({"error": str(error)}, status)
