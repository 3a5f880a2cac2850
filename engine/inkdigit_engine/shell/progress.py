"""A progress bar on standard error, for terminals only."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress

T = TypeVar("T")


@contextmanager
def tracked(
    items: Iterable[T], doing: str, total: int | None = None, show: bool = True
) -> Iterator[Iterable[T]]:
    if not (show and sys.stderr.isatty()):
        yield items
        return
    with _bar() as bar:
        yield bar.track(items, total, description=doing)


@contextmanager
def counting(doing: str, total: int | None) -> Iterator[Callable[[], None]]:
    """Yield a function to call after each of `total` steps."""
    if not sys.stderr.isatty():
        yield lambda: None
        return
    with _bar() as bar:
        task = bar.add_task(doing, total=total)
        yield lambda: bar.advance(task)


def _bar() -> "Progress":
    from rich import console, progress

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=console.Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
    )
