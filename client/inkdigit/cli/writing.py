"""Writes lines to a file or to standard output, as they become known."""

import errno
import io
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import TextIO

import click

from inkdigit import ModelVersionError, ServerError
from inkdigit.cli.exits import Exit
from inkdigit.cli.formats.base import Format
from inkdigit.cli.output import legible_stdout
from inkdigit_engine.shell.files import explained, explaining

_KEPT = "With --resume, the finished rows are kept."
# A system call for every row of a file would cost a tenth of a run on small images.
_FLUSH_SECONDS = 0.05


@contextmanager
def line_writer(path: Path | None, format: Format, append: bool) -> Iterator[Callable[[str], None]]:
    try:
        with _writer(path and format.working_file(path), format, append) as write:
            yield write
    except (KeyboardInterrupt, ServerError, ModelVersionError):
        if path:
            format.finish(path)
        raise
    if path:
        format.finish(path)


@contextmanager
def _writer(path: Path | None, format: Format, append: bool) -> Iterator[Callable[[str], None]]:
    in_bursts = False
    if path:
        with explaining(path):
            stream: TextIO = path.open("a" if append else "w", 1, format.file_encoding, newline="")
        in_bursts = os.path.isfile(stream.fileno())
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
            raise explained(path or "Standard output", error, _KEPT if path else "") from None

    try:
        if not append:
            write(format.header)
        with _flushed_in_bursts(stream) if in_bursts else nullcontext():
            yield write
    except BaseException:
        if path:
            with suppress(OSError):
                stream.close()
        raise
    if path:
        with explaining(path, _KEPT):
            stream.close()


@contextmanager
def _flushed_in_bursts(stream: TextIO) -> Iterator[None]:
    assert isinstance(stream, io.TextIOWrapper)
    # Lines go straight to the buffer beneath, which unlike this layer is safe from another thread.
    stream.reconfigure(line_buffering=False, write_through=True)
    over = threading.Event()

    def flush() -> None:
        # What can't be written stays in the buffer, and fails a later write or the close.
        with suppress(OSError):
            while not over.wait(_FLUSH_SECONDS):
                stream.buffer.flush()

    flusher = threading.Thread(target=flush, daemon=True)
    flusher.start()
    try:
        yield
    finally:
        over.set()
        flusher.join()


def _stdout_is_a_file() -> bool:
    try:
        return os.path.isfile(sys.stdout.fileno())
    except io.UnsupportedOperation:
        return False
