"""The `inference.GRPCInferenceService` service: a thin face on the core."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from functools import partial
from typing import Any, TypeAlias

import grpc
from msgspec import to_builtins

from inkdigit_engine.errors import InkdigitError
from inkdigit_engine.result import Result
from inkdigit_proto.inference import inference_pb2 as pb
from inkdigit_server.errors import UnavailableError
from inkdigit_server.grpc.calls import Calls
from inkdigit_server.inference import grpc_messages, models
from inkdigit_server.monitoring.origin import Origin
from inkdigit_server.service import Service

SERVICE_NAME = "inference.GRPCInferenceService"

_FACE = "inference-grpc"
Respond: TypeAlias = Callable[[list[Result]], pb.ModelInferResponse]


def add_to_server(calls: Calls, server: grpc.Server) -> str:
    """Serve the protocol's methods, and return the name of their service."""
    service = calls.service

    def about(request_type: Any, response_type: Any, fields: Callable[[Any], Any]) -> Any:
        def answer(request: Any, context: grpc.ServicerContext) -> Any:
            with calls.guard(context, _FACE):
                return response_type(**to_builtins(fields(request)))

        return grpc.unary_unary_rpc_method_handler(answer, request_type.FromString, _serialised)

    of_server, of_model = partial(about, pb.ServerRequest), partial(about, pb.ModelRequest)
    handlers = {
        "ServerLive": of_server(pb.HealthResponse, lambda _: {"healthy": True}),
        "ServerReady": of_server(pb.HealthResponse, lambda _: {"healthy": service.ready}),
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
        "ModelInfer": grpc.unary_unary_rpc_method_handler(
            partial(_infer, calls), pb.ModelInferRequest.FromString, _serialised
        ),
        "ModelStreamInfer": grpc.stream_stream_rpc_method_handler(
            partial(_infer_each, calls), pb.ModelInferRequest.FromString, _serialised
        ),
    }
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(SERVICE_NAME, handlers)])
    return SERVICE_NAME


def _serialised(message: Any) -> Any:
    return message.SerializeToString()


def _start(
    service: Service, request: pb.ModelInferRequest, origin: Origin, inline: bool = False
) -> tuple[Future[list[Result]], Respond]:
    images, layout = grpc_messages.parse(service, request)
    name = request.model_name

    def respond(results: list[Result]) -> pb.ModelInferResponse:
        return grpc_messages.response(layout, results, *models.answered_by(service, results, name))

    return models.infer(service, images, name, request.model_version, origin, inline), respond


def _infer(
    calls: Calls, request: pb.ModelInferRequest, context: grpc.ServicerContext
) -> pb.ModelInferResponse:
    with calls.guard(context, _FACE) as origin:
        future, respond = _start(calls.service, request, origin, inline=True)
        return respond(calls.wait(future, context))


def _infer_each(
    calls: Calls, requests: Iterator[pb.ModelInferRequest], context: grpc.ServicerContext
) -> Iterator[pb.ModelStreamInferResponse]:
    """As in Triton, a wrong request gets a response that says so, and the stream goes on."""
    turns: deque[Respond | pb.ModelStreamInferResponse] = deque()

    def start(request: pb.ModelInferRequest) -> Future[list[Result]]:
        try:
            future, respond = _start(calls.service, request, origin)
            turns.append(respond)
        except UnavailableError:
            raise
        except InkdigitError as error:
            calls.service.refused(origin, error)
            echo = pb.ModelInferResponse(id=request.id)
            turns.append(pb.ModelStreamInferResponse(error_message=str(error), infer_response=echo))
            future = Future()
            future.set_result([])
        return future

    with calls.guard(context, _FACE) as origin:
        for results in calls.stream(requests, context, start):
            turn = turns.popleft()
            yield (
                pb.ModelStreamInferResponse(infer_response=turn(results))
                if callable(turn)
                else turn
            )
