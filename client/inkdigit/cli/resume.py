"""Prepares an interrupted output file to be continued."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from inkdigit.cli.exits import CommandError
from inkdigit.cli.formats.base import Format
from inkdigit.cli.output import explaining
from inkdigit.cli.rows import Row
from inkdigit.cli.worklist import Worklist
from inkdigit_engine.result import ModelInfo, Status


def finished_rows(path: Path, format: Format, model: ModelInfo, work: Worklist) -> Iterator[Row]:
    """Yield the file's rows that stand, and tick them off.

    Once the last is yielded, the file holds only those: no torn line, and no error that is about
    to be retried. Until then it is untouched.
    """
    real = path.resolve()
    draft = real.with_name(f".{real.name}.partial")
    try:
        with (
            explaining(path),
            real.open(encoding="utf-8-sig", errors="surrogateescape") as old,
            draft.open(
                "w", encoding=format.file_encoding, errors="surrogateescape", newline=""
            ) as new,
        ):
            new.write(format.header)
            any_rows = any_of_ours = False
            for line, row in _rows(path, old, format):
                _check_model(path, row, model)
                any_rows = True
                any_of_ours = any_of_ours or row.path in work
                if _stands(row, work) and work.tick_off(row.path):
                    new.write(line)
                    yield row
            if any_rows and not any_of_ours:
                raise CommandError(
                    f"{path} is about other files. Resume with the same paths, "
                    "from the same folder, or choose another output file."
                )
            new.flush()
            os.fsync(new.fileno())
        with explaining(path):
            shutil.copymode(real, draft)
            draft.replace(real)
    finally:
        with explaining(path):
            draft.unlink(missing_ok=True)


def _rows(path: Path, file: TextIO, format: Format) -> Iterator[tuple[str, Row]]:
    if not format.signature:
        raise CommandError(f"{path}: this format can't be resumed. Write CSV or JSON Lines.")
    if not format.signature.startswith(file.read(len(format.signature))):
        raise CommandError(
            f"{path} does not start as our results do in this format, so it can't be resumed. "
            "Check --format, or choose another output file."
        )
    file.seek(0)
    for number, line in enumerate(file, 1):
        if line.endswith("\n") and line not in (format.header, "\n"):
            try:
                yield line, format.parse(line)
            except ValueError as error:
                raise CommandError(
                    f"{path}, line {number}, is not a result: {error}. Mend or delete that line."
                ) from None


def _check_model(path: Path, row: Row, model: ModelInfo) -> None:
    if row.status != Status.ERROR and row.model_version != model.version:
        raise CommandError(
            f"{path} was written by {row.model} version {row.model_version}, and this run uses "
            f"{model.name} version {model.version}. Give that --model, or use --overwrite."
        )


def _stands(row: Row, work: Worklist) -> bool:
    # An error stays only for a file that is still there and that this run will not retry.
    return row.status != Status.ERROR or (row.path not in work and os.path.isfile(row.path))
