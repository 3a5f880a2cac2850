"""Runs the server from start to stop."""

import gc
import logging
import signal
import time
from contextlib import closing, suppress

from inkdigit_server.access import Access
from inkdigit_server.grpc_server import GrpcServer
from inkdigit_server.service import Service
from inkdigit_server.settings import Settings

log = logging.getLogger(__name__)

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def run(settings: Settings) -> None:
    """Serve until SIGTERM or Ctrl-C, then finish the accepted work."""
    logging.basicConfig(
        level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s", force=True
    )
    access, grace_seconds = Access(settings), settings.grace
    with closing(Service(settings)) as service:
        gc.freeze()
        names = ", ".join(info.name for info in service.listing.models)
        log.info(
            "Models: %s. Default: %s. Workers: %d.",
            names,
            service.listing.default,
            settings.workers,
        )
        server = GrpcServer(service, access.ip, settings.grpc_port)
        with suppress(KeyboardInterrupt):
            for number in _STOP_SIGNALS:
                signal.signal(number, signal.default_int_handler)
            log.info("Listening for gRPC on %s", server.address)
            while True:
                # In short naps: a signal that lands on another thread does not end a wait.
                time.sleep(0.2)
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        log.info("Stopping: finishing the accepted requests. Ctrl-C stops at once.")
        if not server.stop(grace_seconds):
            log.warning("Gave up on the requests unfinished after %g seconds.", grace_seconds)
    log.info("Stopped.")
