"""What `pack` and `evaluate` print, and the care that they take over the files they write."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby, islice
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import click

from inkdigit_engine.errors import InkdigitError
from inkdigit_training.files import replacing

if TYPE_CHECKING:
    from inkdigit_training.datasets import Skipped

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


def check_destination(path: Path, overwrite: bool, ours: bytes | None = None) -> None:
    """Fail before the work, not after it. A file that starts with `ours` may be replaced."""
    with _explaining(path):
        if _is_device(path):
            return
        if path.exists() and not overwrite:
            with path.open("rb") as file:
                if ours is None or file.read(len(ours)) != ours:
                    raise InkdigitError(f"{path} exists. Choose another name, or use --overwrite.")
        folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise InkdigitError(f"{path} can't be written. Check that {folder} is a folder of yours.")


@contextmanager
def writing(path: Path) -> Iterator[BinaryIO]:
    # Moving a file into the place of /dev/null or a named pipe would destroy that.
    with _explaining(path), path.open("wb") if _is_device(path) else replacing(path) as file:
        yield file


def _is_device(path: Path) -> bool:
    return path.is_char_device() or path.is_fifo()


@contextmanager
def _explaining(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InkdigitError(f"{path} can't be written: {error.strerror}.") from None
