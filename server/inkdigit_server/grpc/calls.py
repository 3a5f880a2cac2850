"""What the gRPC faces share: request ids, waiting, and the status for each error."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from typing import Any, NoReturn, TypeVar

import grpc

from inkdigit_engine.errors import InkdigitError, UnknownModelError
from inkdigit_engine.work.pipeline import Pipeline
from inkdigit_server import errors
from inkdigit_server.monitoring.origin import REQUEST_ID_HEADER, Origin, request_id
from inkdigit_server.service import Service
from inkdigit_server.settings import MAX_OPEN_STREAMS

Outcome = TypeVar("Outcome")

# Overload is UNAVAILABLE, since gRPC itself answers an oversized message with
# RESOURCE_EXHAUSTED, and a client must be able to tell which of the two to retry.
_CODES: dict[type[BaseException], grpc.StatusCode] = {
    UnknownModelError: grpc.StatusCode.NOT_FOUND,
    errors.ModelVersionError: grpc.StatusCode.FAILED_PRECONDITION,
    errors.InvalidRequestError: grpc.StatusCode.INVALID_ARGUMENT,
    errors.RequestTooLargeError: grpc.StatusCode.RESOURCE_EXHAUSTED,
    errors.UnauthenticatedError: grpc.StatusCode.UNAUTHENTICATED,
}
_READ_AHEAD_REQUESTS = 64


def header(context: grpc.ServicerContext, name: str) -> str | None:
    for key, value in context.invocation_metadata():
        if key == name:
            return str(value)
    return None


class Guard:
    """Gives a call's origin, and ends the call with the status for an error in its block."""

    def __init__(
        self, service: Service, context: grpc.ServicerContext, face: str, echo: bool
    ) -> None:
        self._service, self._context = service, context
        given = header(context, REQUEST_ID_HEADER)
        self._origin = Origin(face, request_id(given))
        # An id that is in no log is of no use to the caller, and a trailer is not free.
        if given or echo:
            self._echo()

    def __enter__(self) -> Origin:
        return self._origin

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if isinstance(error, InkdigitError | CancelledError):
            self.abort(error)
        if error and not isinstance(error, grpc.RpcError):
            self._service.refused(self._origin, error)

    def abort(self, error: BaseException) -> NoReturn:
        self._service.refused(self._origin, error)
        self._echo()
        code = _CODES.get(type(error), grpc.StatusCode.UNAVAILABLE)
        self._context.abort(code, str(error) or errors.STOPPING)

    def _echo(self) -> None:
        self._context.set_trailing_metadata(((REQUEST_ID_HEADER, self._origin.request_id),))


class Calls:
    def __init__(self, service: Service, log_requests: bool) -> None:
        self.service, self._log_requests = service, log_requests
        self._streams = threading.Semaphore(MAX_OPEN_STREAMS)

    def guard(self, context: grpc.ServicerContext, face: str) -> Guard:
        return Guard(self.service, context, face, self._log_requests)

    def wait(self, future: Future[Outcome], context: grpc.ServicerContext) -> Outcome:
        """Drop the work if its deadline passes or its caller hangs up."""
        cancel: Any = future.cancel
        if not (future.done() or context.add_callback(cancel)):
            cancel()
        return future.result()

    def stream(
        self,
        requests: Iterator[Any],
        context: grpc.ServicerContext,
        start: Callable[[Any], Future[Outcome]],
    ) -> Iterator[Outcome]:
        """Call `start` on each request, reading ahead, and yield the outcomes in order."""
        if not self._streams.acquire(blocking=False):
            raise errors.UnavailableError("The server is busy: too many open streams.")
        if not context.add_callback(self._streams.release):
            self._streams.release()
        pipeline = Pipeline(
            requests,
            lambda request: request.ByteSize(),
            lambda batch: start(batch[0]),
            window=_READ_AHEAD_REQUESTS,
            batch_items=1,
        )
        if context.add_callback(pipeline.close):
            yield from pipeline
