"""Pins processes to cores, weighs them, and states a figure with its spread. Linux only."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE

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


def run_measured(module: Sequence[object], folder: Path | None = None) -> tuple[float, float]:
    """Run `python -m` with these arguments. Return its seconds, and its family's peak MiB."""
    start, peak = time.perf_counter(), 0.0
    command = [sys.executable, "-m", *map(str, module)]
    process = subprocess.Popen(command, stdout=DEVNULL, stderr=PIPE, cwd=folder)
    with ThreadPoolExecutor(1) as waiter:
        ending = waiter.submit(lambda: (process.communicate()[1], time.perf_counter()))
        while not wait([ending], timeout=0.1 if time.perf_counter() < start + 1 else 0.4).done:
            peak = max(peak, resident_mib(process.pid))
    complaint, end = ending.result()
    if process.returncode:
        raise click.ClickException(complaint.decode(errors="replace"))
    return end - start, peak


def spread(values: Sequence[float], form: str = ",.2f") -> str:
    """Give the median, and the range if there are several."""
    median = f"{statistics.median(values):{form}}"
    return f"{median} ({min(values):{form}} to {max(values):{form}})" if values[1:] else median
