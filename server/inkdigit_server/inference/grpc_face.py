"""The `inference.GRPCInferenceService` service: a thin face on the core."""

from collections.abc import Callable
from functools import partial
from typing import Any

from msgspec import to_builtins

from inkdigit_engine.errors import InkdigitError
from inkdigit_engine.result import Result
from inkdigit_proto.inference import inference_pb2 as pb
from inkdigit_server.errors import UnavailableError
from inkdigit_server.grpc.methods import Later, Method, Reply, of_service
from inkdigit_server.inference import grpc_messages, models
from inkdigit_server.monitoring.origin import Origin
from inkdigit_server.service import Service

SERVICE_NAME = "inference.GRPCInferenceService"

_FACE = "inference-grpc"


def methods(service: Service) -> dict[bytes, Method]:
    of_server, of_model = partial(_about, pb.ServerRequest), partial(_about, pb.ModelRequest)
    probe = partial(of_server, pb.HealthResponse, probe=True)
    own = {
        "ServerLive": probe(lambda _: {"healthy": True}),
        "ServerReady": probe(lambda _: {"healthy": service.ready}),
        "ServerMetadata": of_server(pb.ServerMetadataResponse, lambda _: models.server_metadata()),
        "RepositoryIndex": of_server(
            pb.RepositoryIndexResponse, lambda _: {"models": models.repository_index(service)}
        ),
        "ModelReady": of_model(
            pb.HealthResponse, lambda r: {"healthy": models.model_ready(service, r.name, r.version)}
        ),
        "ModelMetadata": of_model(
            pb.ModelMetadataResponse, lambda r: models.model_metadata(service, r.name, r.version)
        ),
        "ModelConfig": of_model(
            pb.ModelConfigResponse,
            lambda r: {"config": models.model_config(service, r.name, r.version)},
        ),
        "ModelInfer": Method(pb.ModelInferRequest, partial(_infer, service), _FACE),
        "ModelStreamInfer": Method(
            pb.ModelInferRequest, partial(_infer_in_stream, service), _FACE, streams=True
        ),
    }
    return of_service(SERVICE_NAME, own)


def _about(
    request_type: Any, response_type: Any, fields: Callable[[Any], Any], probe: bool = False
) -> Method:
    def answer(request: Any, _: Origin) -> list[Reply]:
        return [response_type(**to_builtins(fields(request)))]

    return Method(request_type, answer, _FACE, probe=probe)


def _infer(service: Service, request: pb.ModelInferRequest, origin: Origin) -> list[Later]:
    images, layout = grpc_messages.parse(service, request)
    name = request.model_name

    def response(results: list[Result]) -> pb.ModelInferResponse:
        return grpc_messages.response(layout, results, *models.answered_by(service, results, name))

    return [Later(models.infer(service, images, name, request.model_version, origin), response)]


def _infer_in_stream(
    service: Service, request: pb.ModelInferRequest, origin: Origin
) -> list[Reply]:
    """As in Triton, a wrong request gets a response that says so, and the stream goes on."""
    try:
        [plain] = _infer(service, request, origin)
    except UnavailableError:
        raise
    except InkdigitError as error:
        service.refused(origin, error)
        echo = pb.ModelInferResponse(id=request.id)
        return [pb.ModelStreamInferResponse(error_message=str(error), infer_response=echo)]

    def response(results: list[Result]) -> pb.ModelStreamInferResponse:
        inner: Any = plain.response(results)
        return pb.ModelStreamInferResponse(infer_response=inner)

    return [Later(plain.future, response)]
