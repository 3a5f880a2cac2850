"""The `/v2` routes: a thin face on the core."""

from collections.abc import Callable
from functools import partial
from typing import Any

from msgspec import Struct

from inkdigit_server.errors import UnavailableError
from inkdigit_server.http.bodies import unpack
from inkdigit_server.http.exchange import Pending, Request, Response, Step, json_response
from inkdigit_server.http.routes import Route
from inkdigit_server.inference import models, rest_messages
from inkdigit_server.inference.rest_messages import Inference, InferRequest, InferResponse
from inkdigit_server.monitoring.origin import Origin
from inkdigit_server.service import Service

FACE = "inference-http"
ROOT = "/v2"


class Live(Struct):
    live: bool


class Ready(Struct):
    ready: bool


class ModelReady(Struct):
    name: str
    ready: bool


def routes(service: Service) -> list[Route]:
    def of_server(method: str, path: str, value: Callable[[], Any], *rest: Any) -> Route:
        return Route(method, ROOT + path, lambda _: json_response(value()), *rest)

    def of_model(method: str, end: str, answer: Callable[..., Step], *rest: Any) -> list[Route]:
        paths = (f"{ROOT}/models/{{name}}{part}{end}" for part in ("", "/versions/{version}"))
        return [Route(method, path, partial(answer, service), *rest) for path in paths]

    index = partial(models.repository_index, service)
    probes = [
        of_server("GET", "/health/live", lambda: Live(True), "Liveness", Live),
        of_server("GET", "/health/ready", partial(_ready, service), "Readiness", Ready),
    ]
    return [
        *(probe._replace(public=True) for probe in probes),
        of_server("GET", "", models.server_metadata, "Describe the server", models.ServerMetadata),
        of_server("POST", "/repository/index", index, "List the models", list[models.IndexEntry]),
        *of_model("GET", "", _metadata, "Describe a model", models.ModelMetadata),
        *of_model("GET", "/config", _config, "Describe a model as Triton does", models.ModelConfig),
        *of_model("GET", "/ready", _model_ready, "A model's readiness", ModelReady),
        *of_model("POST", "/infer", _infer, "Classify images", InferResponse, InferRequest),
    ]


def _ready(service: Service) -> Ready:
    if not service.ready:
        raise UnavailableError("The server is not ready. Try again shortly.")
    return Ready(True)


def _metadata(service: Service, request: Request, name: str, version: str = "") -> Response:
    return json_response(models.model_metadata(service, name, version))


def _config(service: Service, request: Request, name: str, version: str = "") -> Response:
    return json_response(models.model_config(service, name, version))


def _model_ready(service: Service, request: Request, name: str, version: str = "") -> Response:
    known = models.model_metadata(service, name, version)
    return json_response(ModelReady(known.name, _ready(service).ready))


def _infer(service: Service, request: Request, name: str, version: str = "") -> Step:
    def ask(asked: Inference) -> Step:
        return Pending(
            models.infer(service, asked.images, name, version, Origin(FACE, request.id)),
            lambda results: rest_messages.response(
                asked, results, *models.answered_by(service, results, name)
            ),
        )

    length = request.headers.get(rest_messages.HEADER_LENGTH)
    return unpack(service, request, partial(rest_messages.parse, service, length), ask)
