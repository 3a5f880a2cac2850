"""The report: one HTML file of thumbnails, in which a person checks the doubtful results."""

import gzip
import io
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile

from inkdigit.cli.exits import CommandError
from inkdigit.cli.formats.csv import Csv
from inkdigit.cli.report.cards import Card, cards_of
from inkdigit.cli.rows import Row, Shape
from inkdigit.cli.summary import Tally
from inkdigit_engine.result import ModelInfo, Status
from inkdigit_engine.shell.files import check_destination, explaining, writing

MOST_PER_STATUS = 2000
"""A thumbnail takes about 3 kB, and a phone must still open the file."""
SIGNATURE = '<!doctype html>\n<html lang="en" data-inkdigit-report>\n'


class Report:
    """Keeps the least confident findings of each status, up to `MOST_PER_STATUS`.

    The page must be able to save every row, so those wait in a temporary file.
    """

    def __init__(self, path: Path, overwrite: bool, shape: Shape) -> None:
        # `--report *.jpg` would otherwise cost the first photo.
        if path.suffix.lower() not in (".html", ".htm"):
            raise CommandError(f"{path}: a report is a web page. End its name in .html.")
        check_destination(path, overwrite, SIGNATURE.encode())
        self._path, self._csv = path, Csv(shape)
        self._cards: dict[Status, list[Card]] = {status: [] for status in Status}
        self._lines = 0
        with explaining(path):
            self._results = TemporaryFile()  # noqa: SIM115 (`close` closes it)
        # Without a time in it, the same results have the same hash, and keep their corrections.
        self._packer = gzip.GzipFile("", "wb", 3, self._results, mtime=0)
        self._keep(self._csv.header)

    def add(self, rows: Sequence[Row]) -> None:
        self._keep(self._csv.lines(rows[0], rows))
        for card in cards_of(rows, self._lines):
            cards = self._cards[card.finding.status]
            cards.append(card)
            if len(cards) == 2 * MOST_PER_STATUS:
                cards[:] = _least_confident(cards)
        self._lines += len(rows)

    def write(self, tally: Tally, model: ModelInfo, results_name: str) -> None:
        # Only a report needs the decoders here when a server does the reading.
        from inkdigit.cli.report.page import write_page

        shown = {status: _least_confident(cards) for status, cards in self._cards.items()}
        with writing(self._path) as draft:
            self._packer.close()
            file = io.TextIOWrapper(draft, "utf-8", newline="")
            file.write(SIGNATURE)
            write_page(file, shown, tally, model, self._results, results_name)
            file.detach()

    def close(self) -> None:
        with suppress(OSError), self._results:
            self._packer.close()

    def _keep(self, lines: str) -> None:
        try:
            self._packer.write(lines.encode())
        except OSError as error:
            raise CommandError(
                f"The report's rows can't be kept: {error.strerror}. "
                "Make room in the temporary folder."
            ) from None


def _least_confident(cards: list[Card]) -> list[Card]:
    return sorted(cards, key=lambda card: card.row.confidence or 0)[:MOST_PER_STATUS]
