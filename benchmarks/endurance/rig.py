"""A server on one core with its load on another, and ways to watch it."""

import statistics
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import TypeVar

import click
import grpc

from benchmarks.processes import on_cores, resident_mib, two_cores
from inkdigit_proto.v1.inkdigit_pb2_grpc import InkdigitStub
from tests.drawing import draw_digit, encode
from tests.serving import Server, running_server

Sample = TypeVar("Sample")

FLAT_MIB = 20
"""The most that memory may grow by, once warm, and count as flat."""


@contextmanager
def pinned_server(*arguments: object) -> Iterator[Server]:
    first, last = two_cores()
    with ExitStack() as stack:
        with on_cores(first):
            server = stack.enter_context(running_server(*arguments))
        with on_cores(last):
            yield server


def tiles() -> list[bytes]:
    """The digits 0 to 9, as 28x28 PNGs."""
    return [encode(draw_digit(digit, 28, pen=0.07)) for digit in range(10)]


def channel_to(address: str) -> grpc.Channel:
    """A connection of its own, which retries nothing: our library would hide the refusals."""
    options = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]
    return grpc.insecure_channel(address, options)


def stub_for(server: Server) -> InkdigitStub:
    return InkdigitStub(channel_to(server.address))


@contextmanager
def repeating(sample: Callable[[], Sample], pause: float = 0) -> Iterator[list[Sample]]:
    """Call `sample` over and over in a thread, for as long as the block runs."""
    samples: list[Sample] = []
    stop = threading.Event()

    def repeat() -> None:
        samples.append(sample())
        while not stop.wait(pause):
            samples.append(sample())

    with ThreadPoolExecutor(1) as thread:
        outcome = thread.submit(repeat)
        try:
            yield samples
        finally:
            stop.set()
    if error := outcome.exception():
        raise click.ClickException(f"A call failed: {error}")


def weigh(server: Server) -> float:
    return resident_mib(server.process.pid)


def timed(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def latency(seconds: Sequence[float]) -> str:
    p99 = sorted(seconds)[int(0.99 * len(seconds))]
    return f"p50 {1000 * statistics.median(seconds):,.1f} ms, p99 {1000 * p99:,.1f} ms"


def verdict(figures: str, **targets: bool) -> str:
    if missed := [name.replace("_", " ") for name, met in targets.items() if not met]:
        raise click.ClickException(f"Not true: {', '.join(missed)}. {figures}")
    return figures
