"""Results as lines, in a file or on standard output."""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path

from inkdigit.cli.destination import Write
from inkdigit.cli.exits import CommandError
from inkdigit.cli.formats.base import Format
from inkdigit.cli.output import has_content
from inkdigit.cli.resume import Sieve
from inkdigit.cli.rows import Row
from inkdigit.cli.writing import line_writer
from inkdigit_engine.decode.formats import SUFFIXES
from inkdigit_engine.shell.files import explaining, replacing


class Lines:
    def __init__(self, path: Path | None, format: Format) -> None:
        self.name, self.path, self._format = str(path), path, format
        self.resumable = bool(path and format.signature)

    def occupied(self) -> str | None:
        path, format = self.path, self._format
        if not format.streams and (not path or (os.path.exists(path) and not path.is_file())):
            raise CommandError("A workbook can only be written to a file. Name one with -o.")
        if not path:
            return None
        if os.path.isdir(path):
            raise CommandError(f"{path} is a folder. Give -o a file for the results.")
        if path.suffix.lower() in SUFFIXES:
            raise CommandError(f"{path} is named like an image. Give -o a file for the results.")
        return next(map(str, filter(has_content, (path, format.working_file(path)))), None)

    def finished_files(self, sieve: Sieve) -> Iterator[Sequence[Row]]:
        path, format = self.path, self._format
        if not (path and self.resumable):
            raise CommandError(f"{path}: this format can't be resumed. Write CSV or JSON Lines.")
        with (
            explaining(path),
            replacing(format.working_file(path)) as new,
            closing(format.old_lines(path)) as old,
        ):
            new.write(format.header.encode(format.file_encoding))
            for lines, rows in _files(path, old, format):
                if sieve.keeps(rows):
                    new.write("".join(lines).encode(errors="surrogateescape"))
                    yield rows
            sieve.finish()

    @contextmanager
    def writer(self, append: bool) -> Iterator[Write]:
        with line_writer(self.path, self._format, append) as write:
            yield lambda record, rows: write(self._format.lines(record, rows))


def _files(path: Path, old: Iterator[str], format: Format) -> Iterator[tuple[list[str], list[Row]]]:
    """Yield the lines and the rows of each image, but not of a last one that was cut short."""
    first = next(old, "")
    if not format.signature.startswith(first[: len(format.signature)]):
        raise CommandError(
            f"{path} does not start as this command's results do, so it can't be resumed. "
            "Check the options, or choose another output file."
        )
    lines: list[str] = []
    rows: list[Row] = []
    for number, line in enumerate(chain([first], old), 1):
        if not line.endswith("\n") or line in (format.header, "\n"):
            continue
        try:
            more = format.parse(line)
        except ValueError as error:
            raise CommandError(
                f"{path}, line {number}, is not a result: {error}. Mend or delete that line."
            ) from None
        if rows and rows[0].path != more[0].path:
            raise CommandError(
                f"{path}, line {number}: {rows[0].path} had {rows[0].file_rows:,} rows, and ends "
                f"after {len(rows):,}. Put them back together, or delete them all."
            )
        lines.append(line)
        rows += more
        if len(rows) >= rows[0].file_rows:
            yield lines, rows
            lines, rows = [], []
