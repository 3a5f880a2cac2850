"""Puts a site on a port, with an event loop on a thread of its own."""

import asyncio
import socket
import ssl
import sys
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor

from inkdigit_server.descriptors import most_connections
from inkdigit_server.errors import ListenError
from inkdigit_server.http.connection import Connection
from inkdigit_server.http.exchange import Site
from inkdigit_server.http.hub import Hub

if sys.platform == "win32":
    from asyncio import new_event_loop
else:
    from uvloop import new_event_loop

PATIENCE_SECONDS = 20.0
_BACKLOG = 2048
# Each may hold a body inflated to the limit of a request.
_UNPACKING_THREADS = 2


class Listener:
    """Listens from the moment that it is made, or raises ListenError.

    `patience` is how long an upload may stall, and `way_out` is for a port that is in use.
    """

    def __init__(
        self,
        site: Site,
        ip: str,
        port: int,
        *,
        tls: ssl.SSLContext | None = None,
        patience: float = PATIENCE_SECONDS,
        way_out: str = "give another --port",
    ) -> None:
        shown, family = (f"[{ip}]", socket.AF_INET6) if ":" in ip else (ip, socket.AF_INET)
        try:
            bound = socket.create_server(
                (ip, port), family=family, backlog=_BACKLOG, dualstack_ipv6=ip == "::"
            )
        except OSError:
            raise ListenError(
                f"Can't listen for HTTP on {shown}:{port}: it is in use, or not ours to take. "
                f"Stop the other server, check --host, or {way_out}."
            ) from None
        self.port: int = bound.getsockname()[1]
        self.url = f"{'https' if tls else 'http'}://{shown}:{self.port}"
        self._grace: Future[float] = Future()
        self._thread = threading.Thread(
            target=self._run, args=(site, bound, tls, patience), name="http", daemon=True
        )
        self._thread.start()

    def stop(self, grace_seconds: float) -> None:
        """Stop listening, and wait that long for the requests in progress to be answered."""
        self._grace.set_result(grace_seconds)
        self._thread.join()

    def _run(
        self, site: Site, bound: socket.socket, tls: ssl.SSLContext | None, patience: float
    ) -> None:
        async def serve() -> None:
            loop = asyncio.get_running_loop()
            loop.set_default_executor(ThreadPoolExecutor(_UNPACKING_THREADS, "unpack"))
            hub = Hub(site, loop, patience, most_connections().http)
            server = await loop.create_server(
                lambda: Connection(hub),
                sock=bound,
                backlog=_BACKLOG,
                ssl=tls,
                ssl_handshake_timeout=patience if tls else None,
            )
            grace = await asyncio.wrap_future(self._grace)
            server.close()
            await _wind_down(hub, time.monotonic() + grace)

        with asyncio.Runner(loop_factory=new_event_loop) as runner:
            runner.run(serve())


async def _wind_down(hub: Hub, deadline: float) -> None:
    while hub.members:
        for member in list(hub.members):
            if time.monotonic() < deadline:
                member.retire()
            else:
                member.abort()
        await asyncio.sleep(0.02)
