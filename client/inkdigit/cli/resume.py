"""Prepares an interrupted output file to be continued."""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import chain
from pathlib import Path

from inkdigit.cli.exits import CommandError
from inkdigit.cli.formats.base import Format
from inkdigit.cli.rows import Row, status_of
from inkdigit.cli.worklist import Worklist
from inkdigit_engine.result import ModelInfo, Status
from inkdigit_engine.shell.files import explaining, replacing


def finished_files(
    path: Path, format: Format, model: ModelInfo, work: Worklist
) -> Iterator[Sequence[Row]]:
    """Yield the rows of each image whose answer stands, and tick it off.

    Once the last is yielded, the format's working file holds only those: nothing torn, and no
    error that is about to be retried. Until then it is untouched.
    """
    if not format.signature:
        raise CommandError(f"{path}: this format can't be resumed. Write CSV or JSON Lines.")
    with (
        explaining(path),
        replacing(format.working_file(path)) as new,
        closing(format.old_lines(path)) as old,
    ):
        new.write(format.header.encode(format.file_encoding))
        any_rows = any_of_ours = False
        for lines, rows in _files(path, old, format):
            name, failed = rows[0].path, status_of(rows) == Status.ERROR
            _check_model(path, rows, model)
            any_rows = True
            any_of_ours = any_of_ours or name in work
            # An error stays only for a file that is still there and that this run will not retry.
            if (not failed or (name not in work and os.path.isfile(name))) and work.tick_off(name):
                new.write("".join(lines).encode(errors="surrogateescape"))
                yield rows
        if any_rows and not any_of_ours:
            raise CommandError(
                f"{path} is about other files. Resume with the same paths, "
                "from the same folder, or choose another output file."
            )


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


def _check_model(path: Path, rows: Sequence[Row], model: ModelInfo) -> None:
    for row in rows:
        if row.status != Status.ERROR and row.model_version != model.version:
            raise CommandError(
                f"{path} was written by {row.model} version {row.model_version}, and this run uses "
                f"{model.name} version {model.version}. Give that --model, or use --overwrite."
            )
