"""The `inkdigit.v1.Inkdigit` service: a thin face on the core."""

import threading
from collections import deque
from collections.abc import Iterator
from concurrent.futures import CancelledError, Future
from typing import Any, NoReturn

import grpc

from inkdigit_engine.errors import InkdigitError, UnknownModelError
from inkdigit_engine.work.pipeline import Pipeline
from inkdigit_proto.v1 import inkdigit_pb2 as pb
from inkdigit_proto.v1.inkdigit_pb2_grpc import InkdigitServicer
from inkdigit_server.errors import InvalidRequestError, ModelVersionError, RequestTooLargeError
from inkdigit_server.messages import CLASSIFY, EXPLAIN, READ, Call, Response, list_models_response
from inkdigit_server.origin import Origin
from inkdigit_server.service import Service
from inkdigit_server.settings import MAX_OPEN_STREAMS

# Overload is UNAVAILABLE, since gRPC itself answers an oversized message with
# RESOURCE_EXHAUSTED, and a client must be able to tell which of the two to retry.
_CODES: dict[type[Exception], grpc.StatusCode] = {
    UnknownModelError: grpc.StatusCode.NOT_FOUND,
    ModelVersionError: grpc.StatusCode.FAILED_PRECONDITION,
    InvalidRequestError: grpc.StatusCode.INVALID_ARGUMENT,
    RequestTooLargeError: grpc.StatusCode.RESOURCE_EXHAUSTED,
}
_READ_AHEAD_REQUESTS = 64


class GrpcFace(InkdigitServicer):
    def __init__(self, service: Service) -> None:
        self._service = service
        self._streams = threading.Semaphore(MAX_OPEN_STREAMS)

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
        try:
            future, ids = self._submit(call, request, inline=True)
            if not future.done():
                _cancel_at_end(context, future)
            return call.response(future.result(), ids)
        except (InkdigitError, CancelledError) as error:
            _abort(context, error)

    def _stream(
        self, call: Call[Response], requests: Iterator[Any], context: grpc.ServicerContext
    ) -> Iterator[Response]:
        ids: deque[list[str]] = deque()

        def start(batch: list[Any]) -> Future[list[Any]]:
            future, its_ids = self._submit(call, batch[0])
            ids.append(its_ids)
            return future

        pipeline = Pipeline(
            requests,
            lambda request: request.ByteSize(),
            start,
            window=_READ_AHEAD_REQUESTS,
            batch_items=1,
        )
        if not self._streams.acquire(blocking=False):
            context.abort(grpc.StatusCode.UNAVAILABLE, "The server is busy: too many open streams.")
        if not context.add_callback(self._streams.release):
            self._streams.release()
        if context.add_callback(pipeline.close):
            try:
                for results in pipeline:
                    yield call.response(results, ids.popleft())
            except (InkdigitError, CancelledError) as error:
                _abort(context, error)

    def _submit(
        self, call: Call[Any], request: Any, *, inline: bool = False
    ) -> tuple[Future[list[Any]], list[str]]:
        self._service.check_count(len(request.images))
        images = list(request.images)
        contents = [image.content for image in images]
        future = self._service.ask(
            contents,
            request.model,
            call.question(request),
            Origin("grpc", ""),
            version=request.model_version,
            inline=inline,
        )
        return future, [image.id for image in images]


def _cancel_at_end(context: grpc.ServicerContext, future: Future[list[Any]]) -> None:
    """Drop the work when its deadline passes or its caller hangs up."""

    def cancel() -> None:
        future.cancel()

    if not context.add_callback(cancel):
        cancel()


def _abort(context: grpc.ServicerContext, error: Exception) -> NoReturn:
    code = _CODES.get(type(error), grpc.StatusCode.UNAVAILABLE)
    context.abort(code, str(error) or "The server is stopping. Try again shortly.")
