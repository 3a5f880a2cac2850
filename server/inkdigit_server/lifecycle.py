"""Runs the server from start to stop."""

import gc
import logging
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from importlib import import_module

from inkdigit_server.access import Access
from inkdigit_server.monitoring import logs
from inkdigit_server.service import Service
from inkdigit_server.settings import Settings

log = logging.getLogger(__name__)

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
# Short, since a signal that lands on another thread does not end a wait.
_NAP_SECONDS = 0.25


def run(settings: Settings) -> None:
    """Serve until SIGTERM or Ctrl-C, then finish the accepted work."""
    logs.configure(settings.log_format)
    access = Access(settings)
    # Workers are never forks. gRPC's handlers for one can deadlock with a TLS handshake.
    os.environ["GRPC_ENABLE_FORK_SUPPORT"] = "0"
    if settings.traces:
        from inkdigit_server.monitoring import traces

        traces.start()
    with ThreadPoolExecutor(1) as aside:
        # The faces are imported while the workers start.
        aside.submit(_import_faces, settings.http)
        service = Service(settings)
    with closing(service):
        _log_start(service, access)
        _serve(service, access, settings)
    log.info("Stopped.")


def _import_faces(http: bool) -> None:
    import_module("inkdigit_server.grpc.server")
    if http:
        import_module("inkdigit_server.http.listener")
        import_module("inkdigit_server.http.site")


def _log_start(service: Service, access: Access) -> None:
    listing = service.listing
    names = ", ".join(info.name for info in listing.models)
    log.info("Models: %s. Default: %s. Workers: %d.", names, listing.default, listing.workers)
    if access.needs_token and not (access.tls or access.loopback):
        log.warning("Tokens and images travel unencrypted. Give --tls-cert, or put TLS in front.")


def _serve(service: Service, access: Access, settings: Settings) -> None:
    from inkdigit_server.grpc.server import GrpcServer

    # Leaving the block stops the faces side by side, so that the grace is spent only once.
    with ThreadPoolExecutor() as stopping, ExitStack() as faces:
        grpc_server = GrpcServer(service, access, settings)
        faces.callback(stopping.submit, grpc_server.stop, settings.grace)
        if settings.http:
            from inkdigit_server.http.listener import Listener
            from inkdigit_server.http.site import ServerSite

            http_server = Listener(
                ServerSite(service, access, settings),
                access.ip,
                settings.http_port,
                tls=access.tls.context if access.tls else None,
                way_out="give another --http-port, or --no-http",
            )
            faces.callback(stopping.submit, http_server.stop, settings.grace)
            log.info("Listening for HTTP on %s", http_server.url)
        gc.freeze()
        with suppress(KeyboardInterrupt):
            for number in _STOP_SIGNALS:
                signal.signal(number, signal.default_int_handler)
            log.info("Listening for gRPC on %s", grpc_server.address)
            while True:
                time.sleep(_NAP_SECONDS)
                grpc_server.sweep()
                access.refresh()
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        log.info("Stopping: finishing the accepted requests. Ctrl-C stops at once.")
        faces.close()
        if not service.drain(settings.grace):
            log.warning("Gave up on the requests unfinished after %g seconds.", settings.grace)
