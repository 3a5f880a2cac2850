"""One call's requests and responses: it reads ahead, answers in order, and ends with a status."""

import logging
from collections import deque
from collections.abc import Callable
from concurrent.futures import CancelledError
from typing import Protocol

import grpc
from google.protobuf.message import DecodeError

from inkdigit_engine.errors import InkdigitError, UnknownModelError
from inkdigit_engine.work.pipeline import WINDOW_BYTES
from inkdigit_server import errors
from inkdigit_server.grpc.core import Call
from inkdigit_server.grpc.methods import Later, Method, Reply
from inkdigit_server.monitoring.origin import REQUEST_ID_HEADER, Origin, request_id

log = logging.getLogger(__name__)

# Overload is UNAVAILABLE, since gRPC itself answers an oversized message with
# RESOURCE_EXHAUSTED, and a client must be able to tell which of the two to retry.
_CODES: dict[type[Exception], grpc.StatusCode] = {
    UnknownModelError: grpc.StatusCode.NOT_FOUND,
    errors.UnknownServiceError: grpc.StatusCode.NOT_FOUND,
    errors.ModelVersionError: grpc.StatusCode.FAILED_PRECONDITION,
    errors.InvalidRequestError: grpc.StatusCode.INVALID_ARGUMENT,
    errors.RequestTooLargeError: grpc.StatusCode.RESOURCE_EXHAUSTED,
    errors.UnauthenticatedError: grpc.StatusCode.UNAUTHENTICATED,
}
_OK = grpc.StatusCode.OK, ""
_READ_AHEAD_REQUESTS = 64
_NO_REQUEST = "The call has no readable request message."
_UNHEARD = grpc.StatusCode.INVALID_ARGUMENT, _NO_REQUEST


class Host(Protocol):
    logs_requests: bool

    def heard(self, call: Call, method: Method) -> None:
        """A request has arrived. Raise to refuse it."""

    def over(self, call: Call) -> None: ...

    def refused(self, origin: Origin, error: BaseException) -> None: ...


class Conversation:
    """Lives on the port's thread."""

    on_status: Callable[[grpc.StatusCode], None] | None = None

    def __init__(self, call: Call, method: Method, host: Host) -> None:
        self._call, self._method, self._host = call, method, host
        self._origin = Origin(method.face, request_id(call.headers.get(REQUEST_ID_HEADER)))
        self._replies: deque[tuple[Reply, int]] = deque()
        self._reply_bytes = 0
        self._held: bytes | None = None
        """A request that the full queue refused. It is tried again after those before it."""
        self._status: tuple[grpc.StatusCode, str] | None = None
        """Set once no more requests will be taken."""
        self._reading = self._sending = self._waiting = self._over = False
        call.when_over(self._ended)

    def start(self) -> None:
        self._advance()

    def refuse(self, error: Exception) -> None:
        """End the call without reading any more from it."""
        self._fail(error)
        self._advance()

    def received(self, message: bytes | None) -> None:
        self._reading = False
        if self._over:
            return
        if message is not None:
            self._take(message)
        elif self._method.streams:
            self._status = self._status or _OK
        else:
            # A cut upload looks the same, so only the call's end says whether this is a refusal.
            self._status = _UNHEARD
        self._advance()

    def _take(self, message: bytes) -> None:
        method = self._method
        try:
            self._host.heard(self._call, method)
            replies = method.answer(method.request_type.FromString(message), self._origin)
        except DecodeError:
            self._fail(errors.InvalidRequestError(_NO_REQUEST))
        except Exception as error:
            if self._replies and isinstance(error, errors.UnavailableError):
                self._held = message
            else:
                self._fail(error)
        else:
            for reply in replies:
                self._replies.append((reply, len(message)))
                self._reply_bytes += len(message)
            if not method.streams:
                self._status = _OK

    def _advance(self) -> None:
        if self._held is not None and not self._replies:
            message, self._held = self._held, None
            self._take(message)
        if not (self._sending or self._waiting or self._over):
            self._respond()
        if (
            not (self._reading or self._status or self._over)
            and self._held is None
            and len(self._replies) < _READ_AHEAD_REQUESTS
            and self._reply_bytes < WINDOW_BYTES // 2
        ):
            self._reading = True
            self._call.receive(self.received)

    def _respond(self) -> None:
        replies, message = self._replies, None
        if replies:
            reply, size = replies[0]
            if type(reply) is Later and not reply.future.done():
                self._waiting = True
                reply.future.add_done_callback(self._wake)
                return
            replies.popleft()
            self._reply_bytes -= size
            try:
                ready = reply.response(reply.future.result()) if isinstance(reply, Later) else reply
                message = ready.SerializeToString()
            except Exception as error:
                self._fail(error)
                self._drop_work()
        if self._status and not replies:
            self._finish(*self._status, message)
        elif message is not None:
            self._sending = True
            self._call.send(message, self._sent, bool(replies) and _is_ready(replies[0][0]))

    def _wake(self, _: object) -> None:
        self._call.soon(self._resume)

    def _resume(self) -> None:
        self._waiting = False
        self._advance()

    def _sent(self, _: object) -> None:
        self._sending = False
        self._advance()

    def _fail(self, error: Exception) -> None:
        if isinstance(error, InkdigitError | CancelledError):
            code = _CODES.get(type(error), grpc.StatusCode.UNAVAILABLE)
            self._status = code, str(error) or errors.STOPPING
        else:
            log.error("A gRPC call failed.", exc_info=error)
            self._status = grpc.StatusCode.UNKNOWN, errors.FAILED
        if not self._method.probe:
            self._host.refused(self._origin, error)

    def _finish(self, code: grpc.StatusCode, details: str, message: bytes | None) -> None:
        self._over = True
        # An id that is in no log is of no use to the caller, and a trailer is not free.
        named = details or self._host.logs_requests or REQUEST_ID_HEADER in self._call.headers
        trailers = ((REQUEST_ID_HEADER, self._origin.request_id),) if named else ()
        self._call.finish(code, details, trailers, message)

    def _ended(self, cut: bool) -> None:
        self._host.over(self._call)
        if not self._over:
            self._over = True
            self._drop_work()
        status = None if cut else self._status
        if status is _UNHEARD and not self._method.probe:
            self._host.refused(self._origin, errors.InvalidRequestError(_NO_REQUEST))
        if self.on_status:
            self.on_status(status[0] if status else grpc.StatusCode.CANCELLED)

    def _drop_work(self) -> None:
        self._held = None
        while self._replies:
            if isinstance(reply := self._replies.pop()[0], Later):
                reply.future.cancel()


def _is_ready(reply: Reply) -> bool:
    return not isinstance(reply, Later) or reply.future.done()
