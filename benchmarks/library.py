"""Times 28x28 PNGs through the engine, and through the library: embedded and with a server.

python -m benchmarks.library --data DATA

The server, with its worker, has one core, and the client another.
"""

import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

import click

from benchmarks.peers.hosted.readers import NO_DIGIT
from benchmarks.peers.images import DATA_OPTION, TILES_OPTION, tiles
from benchmarks.processes import on_cores, spread, two_cores
from inkdigit import Client, Result
from inkdigit_engine.catalog import Catalog
from tests.serving import running_server

Classify = Callable[[list[bytes]], Iterable[Result]]


def values(results: Iterable[Result]) -> list[int]:
    return [NO_DIGIT if result.value is None else result.value for result in results]


def check(answers: Sequence[int], expected: Sequence[int]) -> None:
    if answers != expected:
        raise click.ClickException("Some images were lost, or read otherwise than by the engine.")


def report_rate(
    name: str, classify: Classify, images: list[bytes], expected: list[int], repeats: int
) -> None:
    rates = []
    for _ in range(1 + repeats):
        start = time.perf_counter()
        answers = values(classify(images))
        rates.append(len(answers) / (time.perf_counter() - start))
        check(answers, expected)
    del rates[0]  # It loaded the model and started the workers.
    click.echo(f"{name}: {spread(rates, ',.0f')} images a second")


def report_latency(name: str, client: Client, images: list[bytes], expected: list[int]) -> None:
    micros, results = [], []
    for image in images:
        start = time.perf_counter()
        results.append(client.classify_one(image))
        micros.append(1e6 * (time.perf_counter() - start))
    check(values(results), expected)
    cuts = statistics.quantiles(micros, n=100)
    click.echo(f"{name}: p50 {cuts[49]:,.0f} µs, p99 {cuts[98]:,.0f} µs ({len(micros):,} calls)")


@click.command(help=__doc__)
@DATA_OPTION
@TILES_OPTION
@click.option("--repeats", type=click.IntRange(1), default=3, show_default=True)
@click.option("--passes", type=click.IntRange(1), default=12, help="Over the images, in a timing.")
def main(data: Path, own_tiles: Path | None, repeats: int, passes: int) -> None:
    images, engine = tiles(data, own_tiles).contents, Catalog().get().classify
    expected = values(engine(images))
    rate = partial(report_rate, images=images * passes, expected=expected * passes, repeats=repeats)
    latency = partial(report_latency, images=images, expected=expected)
    first, second = two_cores()

    with on_cores(first):
        rate("Engine alone, one core", engine)
    with Client() as client:
        latency("Embedded, one image at a time", client)
        rate("Embedded, all cores", client.classify)
    with (
        on_cores(first),
        running_server() as server,
        on_cores(second),
        Client(server.address) as client,
    ):
        rate("Server", client.classify)
        latency("Server, one image at a time", client)


if __name__ == "__main__":
    main()
