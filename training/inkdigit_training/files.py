"""Writes that leave either the old file or the whole new one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from inkdigit_engine.errors import InkdigitError


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` if the block ends without an error."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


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
    """Like `replacing`, for a file that a user named: a failure is explained."""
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
