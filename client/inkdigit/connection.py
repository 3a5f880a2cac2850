"""Calls to a group of servers, with failover, retries and our own errors.

gRPC's retry policy stops at five attempts within one channel, which rides out no restart.
"""

import random
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

import grpc

from inkdigit.addresses import Address, replicas
from inkdigit.channels import Balancer, Channel
from inkdigit.credentials import TOKEN_VARIABLE, Metadata
from inkdigit.errors import (
    CLOSED,
    AccessError,
    DeadlineError,
    ModelVersionError,
    ServerError,
    ServerUnavailableError,
    UsageError,
)
from inkdigit_engine.errors import InkdigitError, UnknownModelError

# A stopping server answers CANCELLED to calls that it had received but not yet begun.
_RETRYABLE = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED)
# While a model is being rolled out, another server may have what this one lacks.
_LACKING = (grpc.StatusCode.NOT_FOUND, grpc.StatusCode.FAILED_PRECONDITION)
# Other threads take turns of gRPC's round robin too, so one turn each may miss a server.
_TRIES_FOR_EACH_REPLICA = 16
_FIRST_PAUSE_SECONDS = 0.02
_LONGEST_PAUSE_SECONDS = 1.0


class Patience(NamedTuple):
    """In seconds, as `Client` describes them."""

    timeout: float
    connect_timeout: float
    retry_for: float


class Connection:
    def __init__(
        self,
        addresses: Sequence[Address],
        tls: grpc.ChannelCredentials | None,
        metadata: Metadata,
        patience: Patience,
    ) -> None:
        self._balancer = Balancer(
            Channel(address, tls, patience.connect_timeout) for address in addresses
        )
        self._encrypted, self._metadata, self._patience = tls is not None, metadata, patience
        self._has_answered = False
        self._closed = threading.Event()

    @cached_property
    def servers(self) -> int:
        return sum(replicas(channel.address) for channel in self._balancer.channels)

    def call(self, method: str, request: object) -> Any:
        """Retry for long only if a server has answered before: else the address may be wrong."""
        known, (timeout, connect_timeout, retry_for) = self._has_answered, self._patience
        give_up = None if known else time.monotonic() + connect_timeout
        pause, lacked = _FIRST_PAUSE_SECONDS, 0
        while True:
            failures: dict[Channel, grpc.RpcError] = {}
            for _ in self._balancer.channels:
                channel = self._balancer.take(failures)
                try:
                    return self._try(
                        channel, method, request, timeout if known else connect_timeout
                    )
                except grpc.RpcError as error:
                    silent = not known and error.code() is grpc.StatusCode.DEADLINE_EXCEEDED
                    if error.code() not in _RETRYABLE + _LACKING and not silent:
                        raise self._final_error(channel.address, error) from None
                    failures[channel] = error
                finally:
                    self._balancer.give_back(channel, channel in failures)
            if all(failure.code() in _LACKING for failure in failures.values()):
                lacked += 1
                if lacked > _TRIES_FOR_EACH_REPLICA * (self.servers - len(failures)):
                    raise self._final_error(channel.address, failures[channel])
                continue
            give_up = give_up or time.monotonic() + retry_for
            if (left := give_up - time.monotonic()) <= 0:
                raise self._unavailable(failures)
            self._closed.wait(min(left, pause * random.uniform(0.5, 1)))
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)

    def replies(self, method: str, request: object) -> Iterator[Any]:
        """Yield the reply of any server and then, if there are several, of each that answers."""
        yield self.call(method, request)
        for channel in self._balancer.channels if self.servers > 1 else ():
            with suppress(grpc.RpcError):
                for _ in range(replicas(channel.address)):
                    yield self._try(channel, method, request, self._patience.connect_timeout)

    def close(self) -> None:
        self._closed.set()
        for channel in self._balancer.channels:
            channel.grpc.close()

    def _try(self, channel: Channel, method: str, request: object, timeout: float) -> Any:
        try:
            reply = getattr(channel.stub, method)(request, timeout, self._metadata)
        except (ValueError, grpc.RpcError):
            if self._closed.is_set():
                raise UsageError(CLOSED) from None
            raise
        self._has_answered = True
        return reply

    def _unavailable(self, failures: dict[Channel, grpc.RpcError]) -> ServerUnavailableError:
        if self._has_answered:
            advice = "Check that `inkdigit serve` is running there, and is not overloaded."
        else:
            advice = "Check the address, and that `inkdigit serve` is running there" + (
                " with TLS. It may need `ca_file` or `cert_file` (--ca-file, --cert-file)."
                if self._encrypted
                else ". If it uses TLS, give `tls` or `ca_file` (--tls, --ca-file)."
            )
        each = (
            f"The server at {channel.address} is not available ({error.details()})."
            for channel, error in failures.items()
        )
        return ServerUnavailableError(" ".join([*each, advice]))

    def _final_error(self, address: Address, error: grpc.RpcError) -> InkdigitError:
        match error.code():
            case grpc.StatusCode.NOT_FOUND:
                return UnknownModelError(error.details())
            case grpc.StatusCode.FAILED_PRECONDITION:
                return ModelVersionError(error.details())
            case grpc.StatusCode.INVALID_ARGUMENT:
                return UsageError(error.details())
            case grpc.StatusCode.UNAUTHENTICATED | grpc.StatusCode.PERMISSION_DENIED:
                # The details are left out, since a proxy's may quote the token.
                return AccessError(
                    f"The server at {address} refused the token. Ask its operator for one."
                    if self._metadata
                    else f"The server at {address} needs a token. "
                    f"Set {TOKEN_VARIABLE}, or give `token` (--token-file)."
                )
            case grpc.StatusCode.DEADLINE_EXCEEDED:
                return DeadlineError(
                    f"The server at {address} did not answer in {self._patience.timeout:g} "
                    "seconds. Try again, or raise `timeout`."
                )
            case grpc.StatusCode.UNIMPLEMENTED:
                return ServerUnavailableError(
                    f"The server at {address} is not an inkdigit server. Check the address."
                )
            case code:
                return ServerError(f"The server at {address}: {code.name}: {error.details()}")
