"""Pins processes to cores, weighs them, and states a figure with its spread. Linux only."""

import os
import statistics
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import click
import psutil


def two_cores() -> tuple[int, int]:
    cores = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []
    if len(cores) < 2:
        raise click.ClickException("This benchmark needs Linux and two cores.")
    return cores[0], cores[-1]


@contextmanager
def on_cores(*cores: int) -> Iterator[None]:
    """Pin this thread, and the threads and processes that it starts meanwhile."""
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores)
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


def family(pid: int) -> list[psutil.Process]:
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        return [process, *process.children(recursive=True)]
    return []


def resident_mib(pid: int) -> float:
    """Sum the resident sets of a process and its descendants. Shared pages count in each."""
    total = 0
    for process in family(pid):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total / 2**20


def cpu_seconds(pid: int) -> float:
    """Sum the CPU time of a process and its living descendants."""
    return sum(sum(process.cpu_times()[:2]) for process in family(pid))


def spread(values: Sequence[float], form: str = ",.2f") -> str:
    """Give the median, and the range if there are several."""
    median = f"{statistics.median(values):{form}}"
    return f"{median} ({min(values):{form}} to {max(values):{form}})" if values[1:] else median
