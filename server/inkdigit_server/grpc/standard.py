"""The services that gRPC's own tools ask for: health and reflection."""

import threading
from collections.abc import Collection
from concurrent.futures import Future
from typing import Any
from weakref import WeakSet

from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_reflection.v1alpha import reflection, reflection_pb2

from inkdigit_server.errors import UnknownServiceError
from inkdigit_server.grpc.methods import Later, Method, Reply, of_service
from inkdigit_server.monitoring.origin import Origin

HEALTH = "grpc.health.v1.Health"


class Health:
    def __init__(self, services: Collection[str]) -> None:
        self._services = {"", *services}
        self._serving = True
        self._lock = threading.Lock()
        self._watchers: WeakSet[Future[None]] = WeakSet()

    def methods(self) -> dict[bytes, Method]:
        answers = {"Check": self._check, "Watch": self._watch}
        return of_service(
            HEALTH,
            {name: Method(HealthCheckRequest, each, probe=True) for name, each in answers.items()},
        )

    def stop(self) -> None:
        """Tell everyone, now and from now on, that the server is not serving."""
        with self._lock:
            self._serving = False
        for watcher in list(self._watchers):
            if watcher.set_running_or_notify_cancel():
                watcher.set_result(None)

    def _check(self, request: HealthCheckRequest, _: Origin) -> list[Reply]:
        if request.service not in self._services:
            raise UnknownServiceError("There is no such service. Ask about '', the whole server.")
        return [self._response(request.service)]

    def _watch(self, request: HealthCheckRequest, _: Origin) -> list[Reply]:
        stopping: Future[None] = Future()
        name = request.service
        with self._lock:
            now = self._response(name)
            if not self._serving:
                return [now]
            self._watchers.add(stopping)
        return [now, Later(stopping, lambda _: self._response(name))]

    def _response(self, name: str) -> HealthCheckResponse:
        status = "SERVING" if self._serving else "NOT_SERVING"
        return HealthCheckResponse(status=status if name in self._services else "SERVICE_UNKNOWN")


def reflection_methods(services: Collection[str]) -> dict[bytes, Method]:
    servicer: Any = reflection.ReflectionServicer([*services, HEALTH, reflection.SERVICE_NAME])

    def answer(request: reflection_pb2.ServerReflectionRequest, _: Origin) -> list[Reply]:
        return list(servicer.ServerReflectionInfo([request], None))

    method = Method(reflection_pb2.ServerReflectionRequest, answer, streams=True)
    return of_service(reflection.SERVICE_NAME, {"ServerReflectionInfo": method})
