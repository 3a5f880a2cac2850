"""The pages that browsers get: plain files, which need no token and load nothing from elsewhere."""

import hashlib
from importlib.resources import files

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route, Router

# Not `mimetypes`, which on Windows asks the registry and may call a script plain text.
_MEDIA_TYPES = {
    "css": "text/css",
    "html": "text/html",
    "js": "text/javascript",
    "svg": "image/svg+xml",
    "woff2": "font/woff2",
}
_NOTHING = "default-src 'none'; base-uri 'none'; form-action 'none'; font-src 'self'"
_PAGE_POLICY = (
    f"{_NOTHING}; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "frame-src 'self'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
# An explanation brings its own styles and pictures, so it goes in a frame where no script runs.
_FRAME = "frame.html"
_FRAME_POLICY = (
    f"{_NOTHING}; style-src 'self' 'unsafe-inline'; img-src data:; frame-ancestors 'self'"
)


def app() -> Router:
    return Router(routes("index.html"), redirect_slashes=False)


def routes(page: str) -> list[Route]:
    """Return `page` at `/`, and what it loads under `/web/`."""
    names = [file.name for file in files(__package__).joinpath("static").iterdir()]
    assets = [name for name in names if name.rpartition(".")[2] in _MEDIA_TYPES.keys() - {"html"}]
    return [_route("/", page), *(_route(f"/web/{name}", name) for name in [*assets, _FRAME])]


def _route(path: str, name: str) -> Route:
    content = files(__package__).joinpath("static", name).read_bytes()
    headers = {
        "Content-Security-Policy": _FRAME_POLICY if name == _FRAME else _PAGE_POLICY,
        "X-Content-Type-Options": "nosniff",
        # The address of the capture page is its secret. With `no-referrer`, a browser may
        # also hide the page's origin from the server, which checks it.
        "Referrer-Policy": "same-origin",
        # Asked for again on each visit, so that an upgrade never mixes old scripts with new.
        "Cache-Control": "no-cache",
        "ETag": f'"{hashlib.sha256(content).hexdigest()[:16]}"',
    }

    async def send(request: Request) -> Response:
        if request.headers.get("If-None-Match") == headers["ETag"]:
            return Response(status_code=304, headers=headers)
        return Response(content, headers=headers, media_type=_MEDIA_TYPES[name.rpartition(".")[2]])

    return Route(path, send)
