"""The server's site: which route answers a request, and who may ask."""

from functools import cached_property, lru_cache

from inkdigit_server.access import Access
from inkdigit_server.admission import Upload
from inkdigit_server.errors import InvalidRequestError
from inkdigit_server.http import face
from inkdigit_server.http.asgi import app_of, handler_of
from inkdigit_server.http.browsers import check_host, check_origin
from inkdigit_server.http.errors import error_response
from inkdigit_server.http.exchange import Handler, HttpError, Request, Response, json_response
from inkdigit_server.http.routes import Route, find_route
from inkdigit_server.inference import rest_face
from inkdigit_server.monitoring.origin import Origin
from inkdigit_server.service import Service
from inkdigit_server.settings import Settings


class ServerSite:
    def __init__(self, service: Service, access: Access, settings: Settings) -> None:
        self._service, self._access, self._settings = service, access, settings
        self._own_name = settings.host.lower().encode()
        self._routes = [
            *face.routes(service),
            *rest_face.routes(service),
            Route("GET", "/metrics", self._metrics, "Prometheus metrics", None),
            Route(
                "GET", "/openapi.json", lambda _: self._openapi, "This document", dict, public=True
            ),
        ]
        self._find = lru_cache(256)(self._find_afresh)

    def route(self, request: Request) -> Handler:
        check_origin(request)
        access = self._access
        if not (access.needs_token or access.tls):
            check_host(request, self._own_name, self._settings.allow_anonymous)
        handler, public = self._find(request.method, request.path)
        if access.needs_token and not public:
            access.check(request.headers.get(b"authorization", b"").decode("latin-1"))
        if public and (
            request.headers.get(b"content-length", b"0") != b"0"
            or b"transfer-encoding" in request.headers
        ):
            # Or a stranger's uploads could take the room of those who have a token.
            raise InvalidRequestError("This route takes no body.")
        return handler

    def upload(self) -> Upload:
        return self._service.upload()

    def failed(self, request: Request, error: Exception) -> Response:
        name = rest_face.FACE if request.path.startswith(rest_face.ROOT.encode()) else face.FACE
        # The core would count an error that it does not know as a fault of the server's.
        counted = InvalidRequestError(str(error)) if isinstance(error, HttpError) else error
        self._service.refused(Origin(name, request.id), counted)
        return error_response(error)

    def _find_afresh(self, method: bytes, path: bytes) -> tuple[Handler, bool]:
        if found := find_route(self._routes, method, path):
            route, handler = found
            traced = self._settings.traces and route.body
            return self._traced(handler) if traced else handler, route.public
        if method in (b"GET", b"HEAD") and not path.startswith((b"/v1", b"/v2")):
            return self._pages, True
        raise HttpError(404, "There is no such route. /openapi.json lists them.")

    def _traced(self, handler: Handler) -> Handler:
        from inkdigit_server.monitoring.traces import traced_app

        return handler_of(traced_app(app_of(handler, self.failed)))

    def _metrics(self, request: Request) -> Response:
        body, content_type = self._service.metrics()
        return Response(body, headers=f"content-type: {content_type}\r\n".encode())

    @cached_property
    def _openapi(self) -> Response:
        from inkdigit_server.http.openapi import document

        return json_response(document(self._routes, self._access.needs_token))

    @cached_property
    def _pages(self) -> Handler:
        from inkdigit_server import web

        return handler_of(web.app())
