"""Puts the gRPC face, health checking and reflection on a port."""

import socket
from concurrent.futures import ThreadPoolExecutor

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from inkdigit_proto.transport import KEEPALIVE_MS, MIN_PING_INTERVAL_MS
from inkdigit_proto.v1 import inkdigit_pb2, inkdigit_pb2_grpc
from inkdigit_server.errors import ListenError
from inkdigit_server.grpc_face import GrpcFace
from inkdigit_server.service import Service
from inkdigit_server.settings import MAX_OPEN_STREAMS, MAX_QUEUED_REQUESTS

SERVICE_NAME = inkdigit_pb2.DESCRIPTOR.services_by_name["Inkdigit"].full_name

# Each call in progress holds a thread, started when first needed. The spare ones are what
# lets refusals, health checks and ListModels through when the queue is full.
_THREADS = MAX_QUEUED_REQUESTS + MAX_OPEN_STREAMS + 256
_FLUSH_SECONDS = 2.0


class GrpcServer:
    def __init__(self, service: Service, host: str, port: int) -> None:
        self._service = service
        self._server = grpc.server(
            ThreadPoolExecutor(_THREADS, thread_name_prefix="grpc"),
            options=server_options(service.listing.limits.max_request_bytes),
        )
        self._health = health.HealthServicer()
        self._health.set(SERVICE_NAME, health_pb2.HealthCheckResponse.SERVING)
        inkdigit_pb2_grpc.add_InkdigitServicer_to_server(GrpcFace(service), self._server)
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._server)
        reflection.enable_server_reflection(
            [SERVICE_NAME, health.SERVICE_NAME, reflection.SERVICE_NAME], self._server
        )
        self.address = _bind(self._server, host, port)
        self._server.start()

    def stop(self, grace_seconds: float) -> bool:
        """Stop taking calls, and return whether the accepted ones were finished in time."""
        self._health.enter_graceful_shutdown()
        stopped = self._server.stop(grace_seconds + _FLUSH_SECONDS)
        finished = self._service.drain(grace_seconds)
        # Idle streams never end by themselves, so they are cut once the answers have had
        # time to leave.
        stopped.wait(_FLUSH_SECONDS)
        self._server.stop(0)
        return finished


def server_options(max_request_bytes: int) -> list[tuple[str, int]]:
    return [
        ("grpc.max_receive_message_length", max_request_bytes),
        # On by default, which lets a second server silently take half of the connections.
        ("grpc.so_reuseport", 0),
        ("grpc.keepalive_time_ms", KEEPALIVE_MS),
        ("grpc.keepalive_permit_without_calls", 1),
        ("grpc.http2.min_ping_interval_without_data_ms", MIN_PING_INTERVAL_MS),
    ]


def _bind(server: grpc.Server, host: str, port: int) -> str:
    try:
        # One address: given a name with two, gRPC is content if either of them is free.
        family, *_, (ip, *_) = min(socket.getaddrinfo(host.strip("[]"), port))
    except (OSError, UnicodeError) as error:
        raise ListenError(f"Can't listen on {host}: {error}. Check --host.") from None
    ip = f"[{ip}]" if family == socket.AF_INET6 else ip
    try:
        return f"{ip}:{server.add_insecure_port(f'{ip}:{port}')}"
    except RuntimeError:
        raise ListenError(
            f"Can't listen on {ip}:{port}: it is in use, or not ours to take. "
            "Stop the other server, or change --grpc-port or --host."
        ) from None
