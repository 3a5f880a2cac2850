"""Writes rows to a file or to standard output, each as soon as it is known."""

import errno
import io
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

import click

from inkdigit.cli.exits import CommandError, Exit
from inkdigit.cli.formats.base import Format
from inkdigit.cli.rows import Row


def has_content(path: Path) -> bool:
    with explaining(path):
        return path.is_file() and path.stat().st_size > 0


@contextmanager
def explaining(path: Path) -> Iterator[None]:
    """Turn a failure to use the file at `path` into an error that names the way out."""
    try:
        yield
    except OSError as error:
        raise _explained(path, error) from None


@contextmanager
def row_writer(path: Path | None, format: Format, append: bool) -> Iterator[Callable[[Row], None]]:
    if path:
        with explaining(path):
            stream: TextIO = path.open("a" if append else "w", 1, format.file_encoding, newline="")
    elif format.for_people or sys.stdout.isatty():
        stream = legible_stdout()
    else:
        stream = legible_stdout(format.file_encoding if _stdout_is_a_file() else "utf-8")

    def write(text: str) -> None:
        try:
            stream.write(text)
        except OSError as error:
            if not path:
                # Or Python would try the rest of the buffer at exit, and complain.
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
            # Windows reports a closed pipe as EINVAL.
            if error.errno == errno.EPIPE or (error.errno == errno.EINVAL and not path):
                raise click.exceptions.Exit(Exit.READER_GONE) from None
            raise _explained(path or "Standard output", error) from None

    try:
        if not append:
            write(format.header)
        yield lambda row: write(format.line(row))
    except BaseException:
        if path:
            with suppress(OSError):
                stream.close()
        raise
    if path:
        with explaining(path):
            stream.close()


def legible_stdout(encoding: str | None = None) -> TextIO:
    """Return standard output, set to spell out what its encoding lacks instead of failing."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace", line_buffering=True)
    return sys.stdout


def _stdout_is_a_file() -> bool:
    try:
        return os.path.isfile(sys.stdout.fileno())
    except io.UnsupportedOperation:
        return False


def _explained(name: Path | str, error: OSError) -> CommandError:
    if isinstance(error, PermissionError):
        advice = "If a program such as Excel has it open, close it there; or choose another file."
    elif error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        advice = "Make room and run again. With --resume, a file's finished rows are kept."
    else:
        advice = "Check the path, or choose another file."
    return CommandError(f"{name} can't be written: {error.strerror}. {advice}")
