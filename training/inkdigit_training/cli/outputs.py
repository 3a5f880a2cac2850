"""What the commands print, and how they write their files."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from pathlib import Path
from typing import TYPE_CHECKING

import click

from inkdigit_engine.shell.files import check_destination, writing

if TYPE_CHECKING:
    from inkdigit_training.datasets import Skipped

__all__ = ["FILE", "check_destination", "echo_lines", "skipped_lines", "writing"]

FILE = click.Path(dir_okay=False, readable=False, path_type=Path)
_MOST_PER_REASON = 5
_MOST_REASONS = 50


def echo_lines(lines: Iterable[str]) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    text = "\n".join(lines).encode(encoding, "backslashreplace").decode(encoding)
    click.echo(text)


def skipped_lines(skipped: Sequence["Skipped"], rest: str) -> Iterator[str]:
    """Name what was skipped, a few for each reason. `rest` says where the whole list is."""
    if not skipped:
        return
    yield ""
    yield f"Skipped {len(skipped):,}:"
    reasons = groupby(sorted(skipped, key=lambda item: item.reason), lambda item: item.reason)
    shown = 0
    for _, items in islice(reasons, _MOST_REASONS):
        for item in islice(items, _MOST_PER_REASON):
            yield f"  {item.name}: {item.reason}"
            shown += 1
    if shown < len(skipped):
        yield f"  and {len(skipped) - shown:,} more. {rest}"
