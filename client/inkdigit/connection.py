"""One gRPC channel to a server, with retries and our own errors."""

import ipaddress
import random
import threading
import time
from collections.abc import Callable
from typing import TypeVar
from urllib.parse import urlsplit

import grpc

from inkdigit.errors import CLOSED, DeadlineError, ServerError, ServerUnavailableError, UsageError
from inkdigit_engine.errors import InkdigitError, UnknownModelError
from inkdigit_proto.transport import DEFAULT_PORT, KEEPALIVE_MS
from inkdigit_proto.v1.inkdigit_pb2_grpc import InkdigitStub

Reply = TypeVar("Reply")

# A stopping server answers CANCELLED to calls that it had received but not yet begun.
_RETRYABLE = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED)
_FIRST_PAUSE_SECONDS = 0.02
_LONGEST_PAUSE_SECONDS = 1.0


class Connection:
    def __init__(
        self, address: str, timeout: float, connect_timeout: float, retry_for: float
    ) -> None:
        host, self.address = _host_and_target(address)
        self._timeout, self._connect_timeout, self._retry_for = timeout, connect_timeout, retry_for
        self._channel = grpc.insecure_channel(self.address, channel_options(host))
        self.stub = InkdigitStub(self._channel)
        self._has_answered = False
        self._closed = threading.Event()

    def call(self, method: Callable[..., Reply], request: object) -> Reply:
        """Retry for long only if the server has answered before: else the address may be wrong."""
        known = self._has_answered
        give_up = None if known else time.monotonic() + self._connect_timeout
        pause = _FIRST_PAUSE_SECONDS
        while not self._closed.is_set():
            try:
                reply = method(request, timeout=self._timeout if known else self._connect_timeout)
            except ValueError:
                if not self._closed.is_set():
                    raise
            except grpc.RpcError as error:
                silent = not known and error.code() is grpc.StatusCode.DEADLINE_EXCEEDED
                if error.code() not in _RETRYABLE and not silent:
                    raise self._final_error(error) from None
                give_up = give_up or time.monotonic() + self._retry_for
                if (left := give_up - time.monotonic()) <= 0:
                    raise ServerUnavailableError(
                        f"The server at {self.address} is not available. Check the address, "
                        f"and that `inkdigit serve` is running there. ({error.details()})"
                    ) from None
                self._closed.wait(min(left, pause * random.uniform(0.5, 1)))
                pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
            else:
                self._has_answered = True
                return reply
        raise UsageError(CLOSED)

    def close(self) -> None:
        self._closed.set()
        self._channel.close()

    def _final_error(self, error: grpc.RpcError) -> InkdigitError:
        match error.code():
            case grpc.StatusCode.NOT_FOUND:
                return UnknownModelError(error.details())
            case grpc.StatusCode.INVALID_ARGUMENT:
                return UsageError(error.details())
            case grpc.StatusCode.DEADLINE_EXCEEDED:
                return DeadlineError(
                    f"The server at {self.address} did not answer in {self._timeout:g} seconds. "
                    "Try again, or raise `timeout`."
                )
            case grpc.StatusCode.UNIMPLEMENTED:
                return ServerUnavailableError(
                    f"The server at {self.address} is not an inkdigit server. Check the address."
                )
            case code:
                return ServerError(f"The server at {self.address}: {code.name}: {error.details()}")


def channel_options(host: str) -> list[tuple[str, int]]:
    return [
        ("grpc.max_receive_message_length", -1),
        ("grpc.keepalive_time_ms", KEEPALIVE_MS),
        # Otherwise pings stop after two, just when a long request is waiting on a dead server.
        ("grpc.http2.max_pings_without_data", 0),
        # gRPC's own backoff grows to two minutes, and would sleep through a restart.
        ("grpc.initial_reconnect_backoff_ms", 100),
        ("grpc.max_reconnect_backoff_ms", 1000),
        ("grpc.enable_http_proxy", int(not _is_loopback(host))),
    ]


def _host_and_target(address: str) -> tuple[str, str]:
    try:
        parts = urlsplit(f"//{address}")
        if parts.hostname and parts.netloc == address:
            target = address if parts.port is not None else f"{address.rstrip(':')}:{DEFAULT_PORT}"
            return parts.hostname, target
    except ValueError:
        pass
    raise UsageError(f"{address!r} is not a server's address. Write it as HOST:PORT.")


def _is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified
