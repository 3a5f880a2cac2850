"""Columns for people to read. The path comes last, so that rows line up as they stream."""

from inkdigit.cli.formats.base import Format
from inkdigit.cli.rows import Row, percent
from inkdigit_engine.shell.escaping import escape

_COLUMNS = "{:<8}  {:<6}  {:>10}  {}"


class Table(Format):
    suffixes = (".txt",)
    for_people = True
    header = _COLUMNS.format("status", "label", "confidence", "path") + "\n"

    def line(self, row: Row) -> str:
        about = f"{row.path}: {row.error}" if row.error else row.path
        cells = _COLUMNS.format(row.status, row.answer(), percent(row.confidence), about)
        return escape(cells) + "\n"
