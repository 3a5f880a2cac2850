"""The `inkdigit.v1.Inkdigit` service: a thin face on the core."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future
from typing import Any

import grpc

from inkdigit_proto.v1 import inkdigit_pb2 as pb
from inkdigit_proto.v1.inkdigit_pb2_grpc import InkdigitServicer
from inkdigit_server.grpc.calls import Calls
from inkdigit_server.grpc.messages import (
    CLASSIFY,
    EXPLAIN,
    READ,
    Call,
    Response,
    list_models_response,
)
from inkdigit_server.monitoring.origin import Origin

_FACE = "grpc"


class GrpcFace(InkdigitServicer):
    def __init__(self, calls: Calls) -> None:
        self._calls, self._service = calls, calls.service

    def Classify(
        self, request: pb.ClassifyRequest, context: grpc.ServicerContext
    ) -> pb.ClassifyResponse:
        return self._unary(CLASSIFY, request, context)

    def ClassifyStream(
        self, request_iterator: Iterator[pb.ClassifyRequest], context: grpc.ServicerContext
    ) -> Iterator[pb.ClassifyResponse]:
        return self._stream(CLASSIFY, request_iterator, context)

    def Read(self, request: pb.ReadRequest, context: grpc.ServicerContext) -> pb.ReadResponse:
        return self._unary(READ, request, context)

    def ReadStream(
        self, request_iterator: Iterator[pb.ReadRequest], context: grpc.ServicerContext
    ) -> Iterator[pb.ReadResponse]:
        return self._stream(READ, request_iterator, context)

    def Explain(
        self, request: pb.ExplainRequest, context: grpc.ServicerContext
    ) -> pb.ExplainResponse:
        return self._unary(EXPLAIN, request, context)

    def ListModels(
        self, request: pb.ListModelsRequest, context: grpc.ServicerContext
    ) -> pb.ListModelsResponse:
        return list_models_response(self._service.listing)

    def _unary(self, call: Call[Response], request: Any, context: grpc.ServicerContext) -> Response:
        with self._calls.guard(context, _FACE) as origin:
            future, ids = self._submit(call, request, origin, inline=True)
            return call.response(self._calls.wait(future, context), ids)

    def _stream(
        self, call: Call[Response], requests: Iterator[Any], context: grpc.ServicerContext
    ) -> Iterator[Response]:
        ids: deque[list[str]] = deque()

        def start(request: Any) -> Future[list[Any]]:
            future, its_ids = self._submit(call, request, origin)
            ids.append(its_ids)
            return future

        with self._calls.guard(context, _FACE) as origin:
            for results in self._calls.stream(requests, context, start):
                yield call.response(results, ids.popleft())

    def _submit(
        self, call: Call[Any], request: Any, origin: Origin, *, inline: bool = False
    ) -> tuple[Future[list[Any]], list[str]]:
        images = request.images
        self._service.check_count(len(images))
        images = images[:]
        future = self._service.ask(
            [image.content for image in images],
            request.model,
            call.question(request),
            origin,
            version=request.model_version,
            inline=inline,
        )
        return future, [image.id for image in images]
