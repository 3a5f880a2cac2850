"""A gRPC channel to each address, and which of them gets the next call.

gRPC spreads a channel's calls over the addresses of one DNS name. It has no resolver for a list
of names, each with its own certificate, so the choice between those is made here.
"""

import json
import threading
import time
from collections.abc import Container, Iterable
from typing import Any

import grpc

from inkdigit.addresses import Address, is_loopback
from inkdigit_proto.transport import KEEPALIVE_MS
from inkdigit_proto.v1.inkdigit_pb2_grpc import InkdigitStub

_SHUNNED_SECONDS = 1.0


class Channel:
    def __init__(
        self, address: Address, tls: grpc.ChannelCredentials | None, connect_timeout: float
    ) -> None:
        target = f"dns:///{address}"
        # Despite its name, how long a connection may take. A call waits that long on a dead host.
        patience = "grpc.min_reconnect_backoff_ms", int(min(connect_timeout, 3600) * 1000)
        options = [*channel_options(address.host), patience]
        self.address = address
        self.grpc = (
            grpc.secure_channel(target, tls, options)
            if tls
            else grpc.insecure_channel(target, options)
        )
        self.stub = InkdigitStub(self.grpc)
        self.calls = 0
        self.shunned_until = 0.0


class Balancer:
    """Lends the channel with the fewest calls in flight, so a faster server gets more of them."""

    def __init__(self, channels: Iterable[Channel]) -> None:
        self.channels = tuple(channels)
        self._next_first = list(self.channels)
        self._lock = threading.Lock()

    def take(self, tried: Container[Channel]) -> Channel:
        """Prefer one that this call has not tried, and then one that has not just failed."""
        with self._lock:
            now = time.monotonic()
            channel = min(
                self._next_first,
                key=lambda each: (each in tried, each.shunned_until > now, each.calls),
            )
            channel.calls += 1
            self._next_first.remove(channel)
            self._next_first.append(channel)
        return channel

    def give_back(self, channel: Channel, failed: bool) -> None:
        with self._lock:
            channel.calls -= 1
            if failed:
                channel.shunned_until = time.monotonic() + _SHUNNED_SECONDS


def channel_options(host: str) -> list[tuple[str, Any]]:
    return [
        ("grpc.max_receive_message_length", -1),
        ("grpc.keepalive_time_ms", KEEPALIVE_MS),
        # Otherwise pings stop after two, just when a long request is waiting on a dead server.
        ("grpc.http2.max_pings_without_data", 0),
        # gRPC's own backoff grows to two minutes, and would sleep through a restart.
        ("grpc.initial_reconnect_backoff_ms", 100),
        ("grpc.max_reconnect_backoff_ms", 1000),
        ("grpc.enable_http_proxy", int(not is_loopback(host))),
        ("grpc.service_config", json.dumps({"loadBalancingConfig": [{"round_robin": {}}]})),
    ]
