"""A progress bar on standard error, for terminals only."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.markup import escape
from rich.progress import Progress


@contextmanager
def counting(doing: str, total: int | None) -> Iterator[Callable[[], None]]:
    """Yield a function to call after each of `total` steps."""
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(escape(doing), total=total)
        yield lambda: bar.advance(task)
