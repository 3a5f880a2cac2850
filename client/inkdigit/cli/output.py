"""The care that commands take over their files and standard output."""

import errno
import io
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from inkdigit.cli.exits import CommandError


def has_content(path: Path) -> bool:
    with explaining(path):
        return path.is_file() and path.stat().st_size > 0


@contextmanager
def explaining(path: Path, more: str = "") -> Iterator[None]:
    """Turn a failure to use the file at `path` into an error that names the way out."""
    try:
        yield
    except OSError as error:
        raise explained(path, error, more) from None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield the name of a draft that takes the place of `path` if the block ends well."""
    real = path.resolve()
    draft = real.with_name(f".{real.name}.partial")
    try:
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            shutil.copymode(real, draft)
        draft.replace(real)
    finally:
        draft.unlink(missing_ok=True)


def legible_stdout(encoding: str | None = None) -> TextIO:
    """Return standard output, set to spell out what its encoding lacks instead of failing."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace", line_buffering=True)
    return sys.stdout


def explained(name: Path | str, error: OSError, more: str = "") -> CommandError:
    if isinstance(error, PermissionError):
        advice = "If a program such as Excel has it open, close it there; or choose another file."
    elif error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        advice = "Make room and run again. With --resume, a file's finished rows are kept."
    else:
        advice = "Check the path, or choose another file."
    return CommandError(f"{name} can't be written: {error.strerror}. {advice} {more}".strip())
