"""An Excel workbook whose text stays text, with the doubtful cells highlighted.

A workbook is a ZIP archive, useless until it is closed. So rows go to a CSV file beside it as they
come, and the workbook is made from that.
"""

import re
import zipfile
from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from inkdigit.cli.exits import CommandError
from inkdigit.cli.formats.csv import Csv
from inkdigit.cli.output import has_content
from inkdigit.cli.rows import Row
from inkdigit_engine.result import Status
from inkdigit_engine.shell.escaping import escape, unescape
from inkdigit_engine.shell.files import explaining, replacing

ROWS_PER_SHEET = 2**20 - 1
"""Excel's limit, less the header."""

_FILLS = {Status.UNSURE: "#FFE699", Status.REJECTED: "#E4CCF5", Status.ERROR: "#FFC7CE"}
_WIDTHS = {"path": 36, "text": 16, "ascii": 16}
# What a spreadsheet shows as it was written. `1.250` may be a thousand, and `007` is a name.
_QUANTITY = re.compile(r"(0|-?[1-9][0-9]{0,8})(\.[0-9]?[1-9])?")


class Xlsx(Csv):
    suffixes = (".xlsx",)
    streams = False

    def old_lines(self, output: Path) -> Generator[str, None, None]:
        if has_content(self.working_file(output)):
            yield from super().old_lines(output)
            return
        from openpyxl import load_workbook

        try:
            with output.open("rb") as file, closing(load_workbook(file, read_only=True)) as book:
                for sheet in book.worksheets:
                    for cells in sheet.iter_rows(values_only=True):
                        texts = [_loaded(c) if isinstance(c, str) else c for c in cells]
                        texts += [None] * (len(self.shape.columns) - len(texts))
                        yield self.line_of(texts) if any(texts) else "\n"
        except (zipfile.BadZipFile, KeyError, SyntaxError, TypeError, ValueError):
            raise CommandError(
                f"{output} is not a workbook of results, so it can't be resumed. "
                "Choose another output file."
            ) from None

    def finish(self, output: Path) -> None:
        from xlsxwriter import Workbook
        from xlsxwriter.exceptions import FileCreateError

        with (
            explaining(output, f"The rows are in {self.working_file(output)}, for --resume."),
            replacing(output) as draft,
            TemporaryDirectory(ignore_cleanup_errors=True) as folder,
            closing(super().old_lines(output)) as lines,
        ):
            book = Workbook(draft, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
            whole = (line for line in islice(lines, 1, None) if line.endswith("\n"))
            self._fill(book, chain.from_iterable(map(self.parse, whole)))
            try:
                book.close()
            except FileCreateError as error:
                raise error.args[0] from None
        with explaining(output):
            self.working_file(output).unlink()

    def _fill(self, book: Any, rows: Iterator[Row]) -> None:
        # The text format also keeps what a person types over a cell from becoming a date.
        texts, sums = _styles(book, "@"), _styles(book, "General")
        columns, quantities = self.shape.columns, self.shape.quantities
        sheet = self._sheet(book)
        for count, row in enumerate(rows):
            line = count % ROWS_PER_SHEET + 1
            if count and line == 1:
                sheet = self._sheet(book)
            styles = {"status": texts[row.status]}
            for finding in row.findings():
                style = (sums if finding.column in quantities else texts)[finding.status]
                styles[finding.column] = styles[finding.ascii_column] = style
            for place, (column, cell) in enumerate(zip(columns, self.cells(row), strict=True)):
                if column in quantities and _QUANTITY.fullmatch(cell or ""):
                    sheet.write_number(line, place, float(cell), styles[column])
                elif isinstance(cell, str):
                    style = styles.get(column, texts[Status.SURE])
                    sheet.write_string(line, place, escape(cell), style)
                elif cell is not None:
                    sheet.write_number(line, place, cell)
                elif column in styles:
                    sheet.write_blank(line, place, None, styles[column])

    def _sheet(self, book: Any) -> Any:
        before, columns = len(book.worksheets()), self.shape.columns
        sheet = book.add_worksheet(f"Results {before + 1}" if before else "Results")
        bold = book.add_format({"bold": True})
        for place, column in enumerate(columns):
            sheet.set_column(place, place, _WIDTHS.get(column, max(10, len(column) + 3)))
            sheet.write_string(0, place, column, bold)
        sheet.freeze_panes(1, 1)
        # Excel's offer to turn the text into numbers would drop the leading zeros.
        sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
        return sheet


def _styles(book: Any, kind: str) -> dict[Status, Any]:
    fills = {status: {"bg_color": colour} for status, colour in _FILLS.items()}
    return {each: book.add_format({"num_format": kind, **fills.get(each, {})}) for each in Status}


def _loaded(text: str) -> str:
    # openpyxl undoes the format's escape of `_x0041_` in some cells only.
    return unescape(text.replace("_x005F_", "_"))
