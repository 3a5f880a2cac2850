"""Puts the gRPC faces, health checking and reflection on a port."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import grpc
import psutil
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from inkdigit_proto.transport import KEEPALIVE_MS, MIN_PING_INTERVAL_MS
from inkdigit_proto.v1 import inkdigit_pb2, inkdigit_pb2_grpc
from inkdigit_server.access import Access
from inkdigit_server.access.certificates import Certificates, Pems
from inkdigit_server.descriptors import most_connections
from inkdigit_server.errors import ListenError
from inkdigit_server.grpc.calls import Calls
from inkdigit_server.grpc.door import MAX_SLOW_UPLOADS, Door
from inkdigit_server.grpc.face import GrpcFace
from inkdigit_server.inference.grpc_face import add_to_server
from inkdigit_server.service import Service
from inkdigit_server.settings import MAX_OPEN_STREAMS, MAX_QUEUED_REQUESTS, Settings

SERVICE_NAME = inkdigit_pb2.DESCRIPTOR.services_by_name["Inkdigit"].full_name

# Each call in progress holds a thread, started when first needed. The spare ones are what
# lets refusals, health checks and ListModels through when the queue is full.
_THREADS = MAX_QUEUED_REQUESTS + MAX_OPEN_STREAMS + MAX_SLOW_UPLOADS + 128
_FLUSH_SECONDS = 2.0


class GrpcServer:
    def __init__(self, service: Service, access: Access, settings: Settings) -> None:
        self._service = service
        calls = Calls(service, settings.log_requests)
        self._door = Door(calls, access)
        interceptors: list[grpc.ServerInterceptor] = [self._door]
        if settings.traces:
            from inkdigit_server.monitoring.traces import grpc_interceptor

            interceptors.insert(0, grpc_interceptor())
        most_bytes = service.listing.limits.max_request_bytes
        self._server = grpc.server(
            ThreadPoolExecutor(_THREADS, thread_name_prefix="grpc"),
            interceptors=interceptors,
            options=server_options(most_bytes),
        )
        inkdigit_pb2_grpc.add_InkdigitServicer_to_server(GrpcFace(calls), self._server)
        inference_name = add_to_server(calls, self._server)
        self._health = health.HealthServicer()
        for name in (SERVICE_NAME, inference_name):
            self._health.set(name, health_pb2.HealthCheckResponse.SERVING)
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._server)
        reflection.enable_server_reflection(
            [SERVICE_NAME, health.SERVICE_NAME, reflection.SERVICE_NAME], self._server
        )
        self.address = _bind(self._server, access, settings.grpc_port)
        self._server.start()
        # gRPC does not say how much of a message has arrived, so the process is weighed. It may
        # hold a full queue in two copies, HTTP's uploads, and the largest request in five.
        self._process = psutil.Process()
        self._most_memory = self._memory() + 3 * settings.queue_mib * 2**20 + 5 * most_bytes

    def sweep(self) -> None:
        """Bound what uploads in progress take. Call it a few times a second."""
        short_of_memory = False
        # Weighing takes a file descriptor, and there may be none for now.
        with suppress(OSError):
            short_of_memory = self._memory() > self._most_memory
        self._door.sweep(short_of_memory)

    def stop(self, grace_seconds: float) -> None:
        """Stop taking calls, and return once the accepted ones are finished or out of time."""
        self._health.enter_graceful_shutdown()
        stopped = self._server.stop(grace_seconds + _FLUSH_SECONDS)
        self._service.drain(grace_seconds)
        # Idle streams never end by themselves, so they are cut once the answers have had
        # time to leave.
        stopped.wait(_FLUSH_SECONDS)
        self._server.stop(0)

    def _memory(self) -> int:
        return self._process.memory_info().rss


def server_options(max_request_bytes: int) -> list[tuple[str, int]]:
    return [
        ("grpc.max_receive_message_length", max_request_bytes),
        ("grpc.max_allowed_incoming_connections", most_connections().grpc),
        # A connection that says nothing would otherwise hold its place for two minutes.
        ("grpc.server_handshake_timeout_ms", 2 * KEEPALIVE_MS),
        # On by default, which lets a second server silently take half of the connections.
        ("grpc.so_reuseport", 0),
        ("grpc.keepalive_time_ms", KEEPALIVE_MS),
        ("grpc.keepalive_permit_without_calls", 1),
        ("grpc.http2.min_ping_interval_without_data_ms", MIN_PING_INTERVAL_MS),
    ]


def _bind(server: grpc.Server, access: Access, port: int) -> str:
    address = access.address(port)
    try:
        if access.tls:
            return access.address(server.add_secure_port(address, _credentials(access.tls)))
        return access.address(server.add_insecure_port(address))
    except RuntimeError:
        raise ListenError(
            f"Can't listen for gRPC on {address}: it is in use, or not ours to take. "
            "Stop the other server, or change --grpc-port or --host."
        ) from None


def _credentials(tls: Certificates) -> grpc.ServerCredentials:
    in_use = tls.pems

    def renewed() -> Any:
        """gRPC asks in every handshake, and takes None for no change."""
        nonlocal in_use
        before, in_use = in_use, tls.pems
        return None if in_use is before else _configuration(in_use)

    return grpc.dynamic_ssl_server_credentials(
        _configuration(in_use), renewed, require_client_authentication=bool(in_use.client_ca)
    )


def _configuration(pems: Pems) -> grpc.ServerCertificateConfiguration:
    return grpc.ssl_server_certificate_configuration(
        [(pems.key, pems.cert)], pems.client_ca or None
    )
