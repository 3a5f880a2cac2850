"""CSV that spreadsheets open legibly, and in which no text becomes a formula."""

import csv
import os
import re
from collections.abc import Sequence
from operator import attrgetter
from typing import Any

import msgspec

from inkdigit.cli.formats.base import Format
from inkdigit.cli.rows import Record, Row, Shape
from inkdigit_engine.shell.escaping import escape, unescape

# A lone sign or a signed number is no formula. The apostrophe is here so that ours can be undone.
FORMULA = re.compile(r"(?![=+@-][\d.,]*$)\s*[=+@'-]")
# One quick look at the finished line spares nearly every row the work on each cell.
# The brace finds what looks like an escape; a hyphen inside a word is harmless.
_NEEDS_CARE = re.compile(r"""[=+@';{-](?<![^\s,"]-)""")


class Csv(Format):
    suffixes = (".csv",)
    # Without the byte order mark, Excel reads UTF-8 as the system's legacy encoding.
    file_encoding = "utf-8-sig"

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        self.cells = attrgetter(*shape.row_type.__struct_fields__)
        self._plain = csv.writer(_Echo(), lineterminator="\n")
        self._quoted = csv.writer(_Echo(), lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
        self.header = self.signature = self.line_of(shape.columns)

    def lines(self, record: Record, rows: Sequence[Row]) -> str:
        return "".join([self.line_of(self.cells(row)) for row in rows])

    def line_of(self, cells: Sequence[Any]) -> str:
        line: str = self._plain.writerow(cells)
        if not line[:-1].isprintable() or _NEEDS_CARE.search(line):
            path, *others = cells
            # Much of the world's Excel splits at semicolons, where a formula could then start.
            writer = self._quoted if ";" in line else self._plain
            line = writer.writerow([_inert_path(str(path)), *map(_inert, others)])
        return line

    def parse(self, line: str) -> Sequence[Row]:
        try:
            cells = next(csv.reader([line]))
        except csv.Error as error:
            raise ValueError(error) from None
        fields = {
            column: unescape(cell.removeprefix("'")) or None
            for column, cell in zip(self.shape.columns, cells, strict=True)
        }
        return [msgspec.convert(fields, self.shape.row_type, strict=False)]


def _inert_path(path: str) -> str:
    # Unlike an apostrophe, `./` leaves a path that scripts can still open.
    return escape(os.curdir + os.sep + path if FORMULA.match(path) else path)


def _inert(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    return escape("'" + cell if FORMULA.match(cell) else cell)


class _Echo:
    """Makes a csv writer's `writerow` return the line."""

    def write(self, line: str) -> str:
        return line
