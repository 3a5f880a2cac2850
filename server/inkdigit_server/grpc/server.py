"""Puts the gRPC faces, health checking and reflection on a port."""

from contextlib import suppress
from typing import Any

import grpc

from inkdigit_proto.transport import KEEPALIVE_MS, MIN_PING_INTERVAL_MS
from inkdigit_server.access import Access
from inkdigit_server.access.certificates import Certificates, Pems
from inkdigit_server.descriptors import most_connections
from inkdigit_server.errors import ListenError
from inkdigit_server.grpc import face
from inkdigit_server.grpc.core import Port
from inkdigit_server.grpc.door import Door
from inkdigit_server.grpc.standard import Health, reflection_methods
from inkdigit_server.inference import grpc_face as inference_face
from inkdigit_server.service import Service
from inkdigit_server.settings import Settings

_FLUSH_SECONDS = 2.0
_MOST_UNSEEN_CALLS = 16_000


class GrpcServer:
    def __init__(self, service: Service, access: Access, settings: Settings) -> None:
        self._service = service
        self._health = Health([face.SERVICE_NAME, inference_face.SERVICE_NAME])
        methods = face.methods(service) | inference_face.methods(service)
        methods |= self._health.methods() | reflection_methods([face.SERVICE_NAME])
        self.door = Door(methods, service, access, settings)
        most_bytes = service.listing.limits.max_request_bytes
        self._port = Port(server_options(most_bytes), self.door.admit)
        self.address = _listen(self._port, access, settings.grpc_port)
        # gRPC does not say how much of a message has arrived, so the process is weighed. It may
        # hold a full queue in two copies, HTTP's uploads, and the largest request in five.
        self._most_growth = 3 * settings.queue_mib * 2**20 + 5 * most_bytes
        self._first_memory = 0

    def sweep(self) -> None:
        """Bound what uploads in progress take. Call it a few times a second."""
        short_of_memory = False
        # Weighing takes a file descriptor, and there may be none for now.
        with suppress(OSError):
            memory = _resident_bytes()
            self._first_memory = self._first_memory or memory
            short_of_memory = memory - self._first_memory > self._most_growth
        self.door.sweep(short_of_memory)

    def stop(self, grace_seconds: float) -> None:
        """Stop taking calls, and return once the accepted ones are finished or out of time."""
        self._health.stop()
        self._port.stop_listening()
        self._service.drain(grace_seconds)
        # Idle streams never end by themselves, so they are cut once the answers have had
        # time to leave.
        self._port.close(_FLUSH_SECONDS)


def _resident_bytes() -> int:
    # Imported after the start, of which it would be a twentieth.
    import psutil

    return psutil.Process().memory_info().rss


def server_options(max_request_bytes: int) -> list[tuple[str, int]]:
    return [
        ("grpc.max_receive_message_length", max_request_bytes),
        ("grpc.max_allowed_incoming_connections", most_connections().grpc),
        # A connection that says nothing would otherwise hold its place for two minutes.
        ("grpc.server_handshake_timeout_ms", 2 * KEEPALIVE_MS),
        # Past 1,000 calls that we have not yet looked at, gRPC would say CANCELLED, which callers
        # don't retry.
        ("grpc.server.max_pending_requests", _MOST_UNSEEN_CALLS),
        ("grpc.server.max_pending_requests_hard_limit", _MOST_UNSEEN_CALLS),
        # On by default, which lets a second server silently take half of the connections.
        ("grpc.so_reuseport", 0),
        ("grpc.keepalive_time_ms", KEEPALIVE_MS),
        ("grpc.keepalive_permit_without_calls", 1),
        ("grpc.http2.min_ping_interval_without_data_ms", MIN_PING_INTERVAL_MS),
    ]


def _listen(port: Port, access: Access, wanted: int) -> str:
    address = access.address(wanted)
    number = port.listen(address, _credentials(access.tls) if access.tls else None)
    if not number:
        raise ListenError(
            f"Can't listen for gRPC on {address}: it is in use, or not ours to take. "
            "Stop the other server, or change --grpc-port or --host."
        )
    return access.address(number)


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
