"""The time of a call that is checked."""

import statistics
import time
from collections.abc import Callable

import click


def median_ms(call: Callable[[], object], expected: object, repeats: int = 3) -> float:
    """The first call is not counted: it loads models and starts workers."""
    times = []
    for _ in range(1 + repeats):
        start = time.perf_counter()
        answer = call()
        times.append(1000 * (time.perf_counter() - start))
        if answer != expected:
            raise click.ClickException(f"Got {answer!r:.80}, and not {expected!r:.80}.")
    return statistics.median(times[1:])
