"""Columns for people to read. The path comes last, so that rows line up as they stream."""

from collections.abc import Sequence
from itertools import groupby

from inkdigit.cli.formats.base import Format
from inkdigit.cli.rows import DIGITS, Record, Row, Shape, percent, status_of
from inkdigit_engine.shell.escaping import escape


class Table(Format):
    """One line for each line of writing, or for each page of a form."""

    suffixes = (".txt",)
    for_people = True

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        heading, width = ("label", 6) if shape is DIGITS else ("text", 30)
        self._columns = f"{{:<8}}  {{:<{width}}}  {{:>10}}  {{}}".format
        self.header = self._columns("status", heading, "confidence", "path") + "\n"

    def lines(self, record: Record, rows: Sequence[Row]) -> str:
        paged = rows[0].page != rows[-1].page
        return "".join(
            self._line(list(line), f"{record.path}, page {page}" if paged else record.path)
            for (page, _), line in groupby(rows, lambda row: (row.page, row.row))
        )

    def _line(self, rows: Sequence[Row], place: str) -> str:
        named = self.shape.noun == "field"
        text = "  ".join(
            f"{finding.column}={finding.legible()}" if named else finding.legible()
            for row in rows
            for finding in row.findings()
            if finding.text or (named and not row.error)
        )
        least = min((row.confidence for row in rows if row.confidence is not None), default=None)
        about = f"{place}: {rows[0].error}" if rows[0].error else place
        return escape(self._columns(status_of(rows), text, percent(least), about)) + "\n"
