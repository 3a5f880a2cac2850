"""The report: one HTML file of thumbnails, in which a person checks the doubtful results."""

import os
from collections import Counter
from pathlib import Path

from inkdigit.cli.exits import CommandError
from inkdigit.cli.output import explaining, has_content
from inkdigit.cli.rows import Row
from inkdigit_engine.result import ModelInfo, Status

MOST_PER_STATUS = 2000
"""A thumbnail takes about 3 kB, and a phone must still open the file."""
SIGNATURE = '<!doctype html>\n<html lang="en" data-inkdigit-report>\n'


class Report:
    """Keeps the least confident rows of each status, up to `MOST_PER_STATUS`."""

    def __init__(self, path: Path, overwrite: bool) -> None:
        _check_destination(path, overwrite)
        self._path = path
        self._rows: dict[Status, list[Row]] = {status: [] for status in Status}

    def add(self, row: Row) -> None:
        rows = self._rows[row.status]
        rows.append(row)
        if len(rows) == 2 * MOST_PER_STATUS:
            rows[:] = _least_confident(rows)

    def write(self, counts: Counter[Status], model: ModelInfo) -> None:
        # Only a report needs the decoders here when a server does the reading.
        from inkdigit.cli.report.page import write_page

        shown = {status: _least_confident(rows) for status, rows in self._rows.items()}
        with explaining(self._path), self._path.open("w", encoding="utf-8", newline="") as file:
            file.write(SIGNATURE)
            write_page(file, shown, counts, model)


def _least_confident(rows: list[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: row.confidence or 0)[:MOST_PER_STATUS]


def _check_destination(path: Path, overwrite: bool) -> None:
    """Fail before the run rather than after it."""
    # `--report *.jpg` would otherwise cost the first photo.
    if path.suffix.lower() not in (".html", ".htm"):
        raise CommandError(f"{path}: a report is a web page. End its name in .html.")
    if not os.access(path if os.path.exists(path) else path.parent, os.W_OK):
        raise CommandError(f"{path} can't be written. Check that its folder exists and is yours.")
    if has_content(path) and not overwrite:
        with explaining(path), path.open("rb") as file:
            if file.read(len(SIGNATURE)) != SIGNATURE.encode():
                raise CommandError(
                    f"{path} is not one of our reports. Choose another name, or use --overwrite."
                )
