"""Writes that leave either the old file or the whole new one, and that explain their failures."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from inkdigit_engine.errors import InkdigitError


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` if the block ends without an error."""
    real = Path(os.path.realpath(path))
    real.parent.mkdir(parents=True, exist_ok=True)
    draft = real.with_name(f".{real.name}.{os.getpid()}.partial")
    try:
        with draft.open("wb") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(real, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(real)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def writing(path: Path) -> Iterator[BinaryIO]:
    """Like `replacing`, for a file that a user named: a failure is explained."""
    # Moving a file into the place of /dev/null or a named pipe would destroy that.
    with explaining(path), path.open("wb") if _is_device(path) else replacing(path) as file:
        yield file


def check_destination(path: Path, overwrite: bool, ours: bytes | None = None) -> None:
    """Fail before the work, not after it. A file that starts with `ours` may be replaced."""
    with explaining(path):
        if _is_device(path):
            return
        if path.exists() and not overwrite:
            with path.open("rb") as file:
                start = file.read(len(ours or b"?"))
            if start not in (b"", ours):
                raise InkdigitError(f"{path} exists. Choose another name, or use --overwrite.")
        folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise InkdigitError(f"{path} can't be written. Check that {folder} is a folder of yours.")


@contextmanager
def explaining(path: Path | str, more: str = "") -> Iterator[None]:
    """Turn a failure to write at `path` into an error that names the way out."""
    try:
        yield
    except OSError as error:
        raise explained(path, error, more) from None


def explained(name: Path | str, error: OSError, more: str = "") -> InkdigitError:
    if isinstance(error, PermissionError):
        advice = "If a program such as Excel has it open, close it there; or choose another file."
    elif error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        advice = "Make room and run again."
    else:
        advice = "Check the path, or choose another file."
    reason = error.strerror or error
    return InkdigitError(f"{name} can't be written: {reason}. {advice} {more}".strip())


def _is_device(path: Path) -> bool:
    return path.is_char_device() or path.is_fifo()
