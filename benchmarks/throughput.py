"""Times 28x28 dark-on-light PNGs through the server and the embedded client.

python -m benchmarks.throughput

The server, with its worker, has one core, and the load comes from another.
"""

import os
import random
import statistics
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import cycle, islice
from typing import Any

import click
import grpc

from inkdigit import Client
from inkdigit.channels import channel_options
from inkdigit_engine.catalog import Catalog
from inkdigit_proto.v1 import inkdigit_pb2 as pb
from inkdigit_proto.v1.inkdigit_pb2_grpc import InkdigitStub
from tests.drawing import draw_digit, encode
from tests.serving import running_server

REQUEST_IMAGES = 64
DIGITS = [number % 10 for number in range(REQUEST_IMAGES)]

Values = Iterable[int | None]
Case = Callable[[int], Values]
"""Classifies the images, that many times over."""


def make_images() -> list[bytes]:
    uniform = random.Random(0).uniform
    return [
        encode(draw_digit(digit, 28, pen=uniform(0.05, 0.09), height=uniform(0.6, 0.75)))
        for digit in DIGITS
    ]


@contextmanager
def on_core(index: int) -> Iterator[None]:
    """Pin this thread, and the threads and processes that it starts meanwhile."""
    if sys.platform == "linux":
        allowed = os.sched_getaffinity(0)
        os.sched_setaffinity(0, {sorted(allowed)[index]})
        yield
        os.sched_setaffinity(0, allowed)
    else:
        click.echo("This system can't pin a process: the figures are not for one core.", err=True)
        yield


def values(results: Iterable[Any]) -> Values:
    return (result.value for result in results)


def unary(stub: InkdigitStub, request: pb.ClassifyRequest, rounds: int) -> Values:
    """Keep two requests in flight, so that the server never waits for the load."""
    calls = deque([stub.Classify.future(request)])
    for left in reversed(range(rounds)):
        if left:
            calls.append(stub.Classify.future(request))
        yield from values(calls.popleft().result().results)


def streamed(stub: InkdigitStub, images: list[bytes], rounds: int) -> Values:
    requests = [pb.ClassifyRequest(images=[pb.Image(content=image)]) for image in images]
    for response in stub.ClassifyStream(islice(cycle(requests), rounds * len(images))):
        yield from values(response.results)


def library(client: Client, images: list[bytes], rounds: int) -> Values:
    return values(client.classify(images * rounds))


def check(answers: list[int | None], rounds: int) -> None:
    if answers != DIGITS * rounds:
        raise click.ClickException("Some images were misread or lost.")


def report_rate(name: str, case: Case, rounds: int, runs: int) -> None:
    rates = []
    for _ in range(1 + runs):
        start = time.perf_counter()
        answers = list(case(rounds))
        rates.append(len(answers) / (time.perf_counter() - start))
        check(answers, rounds)
    del rates[0]  # It loaded the model and started the workers.
    click.echo(
        f"{name}: median {statistics.median(rates):,.0f} images/s "
        f"({min(rates):,.0f} to {max(rates):,.0f}, {runs} runs)"
    )


def report_latency(name: str, client: Client, images: list[bytes], rounds: int = 10) -> None:
    micros, answers = [], []
    for image in images * rounds:
        start = time.perf_counter()
        answers.append(client.classify_one(image).value)
        micros.append(1e6 * (time.perf_counter() - start))
    check(answers, rounds)
    cuts = statistics.quantiles(micros, n=100)
    click.echo(f"{name}: p50 {cuts[49]:,.0f} us, p99 {cuts[98]:,.0f} us ({len(micros)} calls)")


@click.command(help=__doc__)
@click.option("--runs", default=3, show_default=True)
@click.option("--requests", default=100, show_default=True, help="Of 64 images, in each run.")
def main(runs: int, requests: int) -> None:
    images = make_images()
    request = pb.ClassifyRequest(images=[pb.Image(content=image) for image in images])
    rate = partial(report_rate, rounds=requests, runs=runs)

    with on_core(0):
        classify = Catalog().get().classify
        rate("Engine alone, one core", lambda n: values(classify(images * n)))
    with Client() as client:
        report_latency("Embedded, one image at a time", client, images)
        rate("Embedded, all cores", partial(library, client, images), rounds=2 * requests)

    with ExitStack() as stack:
        with on_core(0):
            address = stack.enter_context(running_server()).address
        stack.enter_context(on_core(-1))
        channel = grpc.insecure_channel(address, channel_options("localhost"))
        stub = InkdigitStub(stack.enter_context(channel))
        client = stack.enter_context(Client(address))
        rate("Server, Classify with 64 images", partial(unary, stub, request))
        rate("Server, Client.classify", partial(library, client, images))
        rate("Server, stream of single images", partial(streamed, stub, images), rounds=20)
        report_latency("Server, one image at a time", client, images)


if __name__ == "__main__":
    main()
