"""A progress bar on standard error, for terminals only."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")


@contextmanager
def tracked(
    items: Iterable[T], doing: str, total: int | None = None, show: bool = True
) -> Iterator[Iterable[T]]:
    if not (show and sys.stderr.isatty()):
        yield items
        return

    from rich import console, progress

    with progress.Progress(
        doing,
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=console.Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
    ) as bar:
        yield bar.track(items, total)
