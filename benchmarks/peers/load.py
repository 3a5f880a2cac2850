"""Keeps a number of requests in flight, and records every reply and its time."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from benchmarks.peers.wires import Request, Wire

_PATIENCE = 60


@dataclass
class Run:
    seconds: float = 0
    """From the first request to the last reply."""
    busy: float = 0
    """The share of that time that the load generator worked. Near 1, it was the limit."""
    latencies: list[float] = field(default_factory=list)
    replies: list[tuple[int, bytes]] = field(default_factory=list)
    """Each with the index of its request."""


async def apply_load(
    wire: type[Wire],
    port: int,
    path: str,
    requests: Sequence[Request],
    in_flight: int,
    seconds: float,
    at_least: int = 1,
) -> Run:
    """Send the requests round and round, for `seconds` and until `at_least` have gone."""
    loop, run, sent = asyncio.get_running_loop(), Run(), 0
    outcome: asyncio.Future[None] = loop.create_future()

    def send(connection: Wire, now: float) -> None:
        nonlocal sent
        index = sent % len(requests)
        connection.send((index, now), requests[index])
        sent += 1

    def reply(connection: Wire, ticket: Any, body: bytes) -> None:
        now = time.perf_counter()
        run.latencies.append(now - ticket[1])
        run.replies.append((ticket[0], body))
        if now - start < seconds or sent < at_least:
            send(connection, now)
        elif len(run.replies) == sent:
            run.seconds = now - start
            run.busy = (time.thread_time() - worked) / run.seconds
            outcome.set_result(None)

    connections: list[Wire] = []
    try:
        for _ in range(1 if wire.multiplexed else in_flight):
            made = loop.create_connection(lambda: wire(path, reply, outcome), "127.0.0.1", port)
            connections.append((await made)[1])
        start, worked = time.perf_counter(), time.thread_time()
        for number in range(in_flight):
            send(connections[number % len(connections)], start)
        for connection in connections:
            connection.flush()
        await asyncio.wait_for(outcome, seconds + _PATIENCE)
    finally:
        outcome.cancel()
        for connection in connections:
            connection.transport.abort()
    return run
