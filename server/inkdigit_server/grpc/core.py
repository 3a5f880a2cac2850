"""gRPC's C core, driven from one thread.

`grpc.server` hands every call between threads seven or eight times, and `grpc.aio` is slower
still. Both stand on `cygrpc`, which is private: only this module touches it, and `pyproject.toml`
allows only the releases of grpcio that it was tested with.
"""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import Any, TypeAlias

import grpc

from inkdigit_server.inbox import Inbox

log = logging.getLogger(__name__)

_cygrpc: Any = import_module("grpc._cython.cygrpc")
_NO_FLAGS = 0
# Clients drop a status whose headers pass 8 KiB, and a byte outside ASCII is sent as three.
_MOST_DETAIL_BYTES = 2000

Metadata: TypeAlias = tuple[tuple[str, str], ...]


def _ignore(event: Any) -> None:
    """For an operation that nothing waits for."""


class Call:
    """One call. Only `cancel` and `soon` are safe from other threads than the port's.

    It takes one `receive` and one `send` at a time.
    """

    __slots__ = ("_call", "_inbox", "_opening", "_start", "headers", "method")

    def __init__(self, event: Any, inbox: Inbox) -> None:
        self.method: bytes = event.call_details.method
        self.headers: dict[str, str] = dict(event.invocation_metadata)
        self._call, self._inbox = event.call, inbox
        self._start = self._call.start_server_batch
        self._opening = [_cygrpc.SendInitialMetadataOperation(None, _NO_FLAGS)]

    def when_over(self, then: Callable[[bool], None]) -> None:
        """Give whether it was cut, as by its caller or its deadline, before its status left."""
        operation = _cygrpc.ReceiveCloseOnServerOperation(_NO_FLAGS)
        self._start((operation,), lambda _: then(operation.cancelled()))

    def receive(self, then: Callable[[bytes | None], None]) -> None:
        """Give the next message, or None after the last. A cut call gives None or nothing."""
        operation = _cygrpc.ReceiveMessageOperation(_NO_FLAGS)
        self._start(
            (operation,), lambda event: then(operation.message()) if event.success else None
        )

    def send(self, message: bytes, then: Callable[[Any], None], more_ready: bool) -> None:
        operations, self._opening = self._opening, []
        # The hint would hold back the headers too, and `then` waits until those are written.
        flags = _cygrpc.WriteFlag.buffer_hint if more_ready and not operations else _NO_FLAGS
        self._start([*operations, _cygrpc.SendMessageOperation(message, flags)], then)

    def finish(
        self,
        code: grpc.StatusCode,
        details: str = "",
        trailers: Metadata = (),
        last_message: bytes | None = None,
    ) -> None:
        text = details.encode(errors="replace")
        if len(text) > _MOST_DETAIL_BYTES:
            text = text[:_MOST_DETAIL_BYTES].decode(errors="ignore").encode()
        status = _cygrpc.SendStatusFromServerOperation(trailers, code.value[0], text, _NO_FLAGS)
        operations = [*self._opening, status]
        if last_message is not None:
            operations.append(_cygrpc.SendMessageOperation(last_message, _NO_FLAGS))
        self._start(operations, _ignore)

    def cancel(self) -> None:
        self._call.cancel()

    def soon(self, function: Callable[[], None]) -> None:
        """Have the port's thread call `function`."""
        self._inbox.post(function, self._wake)

    def _wake(self, then: Callable[[], None]) -> None:
        # A batch of no operations is complete at once.
        self._start((), lambda _: then())


class Port:
    def __init__(self, options: list[tuple[str, int]], on_call: Callable[[Call], None]) -> None:
        self._on_call = on_call
        self._inbox = Inbox()
        self._queue = _cygrpc.CompletionQueue()
        self._server = _cygrpc.Server(tuple(options), False)
        self._server.register_completion_queue(self._queue)
        self._thread = threading.Thread(target=self._serve, name="grpc", daemon=True)
        self._running = True

    def listen(self, address: str, credentials: grpc.ServerCredentials | None) -> int:
        """Start serving, and return the port's number. 0 means that it could not be had."""
        secure = credentials and credentials._credentials  # type: ignore[attr-defined]
        number: int = self._server.add_http2_port(address.encode(), secure)
        if number:
            self._server.start()
            self._await_call()
            self._thread.start()
        return number

    def stop_listening(self) -> None:
        self._server.shutdown(self._queue, self._stopped)

    def close(self, seconds: float) -> None:
        """Give the calls that long to end, and then cut them."""
        self._thread.join(seconds)
        self._server.cancel_all_calls()
        self._thread.join(seconds)

    def _serve(self) -> None:
        poll = self._queue.poll
        while self._running:
            event = poll()
            try:
                event.tag(event)
            except Exception:
                log.exception("A gRPC call failed.")
            # It holds its call, and perhaps a large message.
            del event

    def _await_call(self) -> None:
        # It refuses once the server is stopping.
        with suppress(ValueError):
            self._server.request_call(self._queue, self._queue, self._arrived)

    def _arrived(self, event: Any) -> None:
        self._await_call()
        if event.success:
            self._on_call(Call(event, self._inbox))

    def _stopped(self, event: Any) -> None:
        self._running = False
