"""Reads a labels file's rows, and works out which columns hold the names and the labels."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from inkdigit_engine.shell.regions import CHECKED
from inkdigit_training.errors import DataError

_SEPARATORS = ",;\t| "
# Enough to get past any title, and to see which column names images.
_ROWS_TO_JUDGE = 200
# The best first: our own results have both `label` and `value`, and many tables an `id` too.
_FILE_HEADERS = (
    *("path", "filepath", "imagepath", "imgpath", "filename", "file", "imagefile", "imagename"),
    *("image", "img", "photo", "picture", "fname", "imageid", "name", "id"),
)
_LABEL_HEADERS = (
    *("label", "truelabel", "truth", "groundtruth", "classname", "class", "digit", "character"),
    *("char", "symbol", "letter", "target", "category", "answer", "text", "value", "number", "y"),
)
_NOT_THE_NAME = re.compile(r"\([^()]*\)|[\W_]")
# How spreadsheets are told that a cell is text, and the invisible marks that pasting leaves.
_AS_TEXT = re.compile(r"""^(?:="(.*)"|'(.+))$""")
_PADDING = " \t\n\xa0\u200b\u200e\u200f\u202f\u3000\ufeff"


class Row(NamedTuple):
    line: int
    cells: list[str]
    """Without the empty ones at the end."""

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


@dataclass(frozen=True)
class Table:
    rows: list[Row]
    file_column: int
    label_column: int
    width: int


def results_rows(path: Path) -> dict[int, dict[str, str]] | None:
    """Return the rows by line, if these are results of `read`, or results that were checked.

    The columns' names are in lower case.
    """
    text = _read_text(path)
    for separator in _SEPARATORS:
        for at, header in enumerate(_head(text, separator)):
            names = [cell.casefold() for cell in header.cells]
            if {"path", "status"} <= {*names} and {CHECKED, "file_rows"} & {*names}:
                return {
                    row.line: {name: row.cell(place) for place, name in enumerate(names)}
                    for row in _all_rows(path, text, separator)[at + 1 :]
                }
    return None


def read_table(path: Path, is_image: Callable[[str], bool]) -> Table:
    text = _read_text(path)
    heads = {separator: _head(text, separator) for separator in _SEPARATORS}
    for separator, head in heads.items():
        # A title or a row of column groups can hold a header's word too, but a vaguer one.
        for at, row in sorted(enumerate(head), key=lambda pair: _vagueness(pair[1])):
            if columns := _as_header(path, row, head[at + 1 :], is_image):
                return Table(_all_rows(path, text, separator)[at + 1 :], *columns, len(row.cells))
    return _without_header(path, text, heads, is_image)


def _as_header(
    path: Path, row: Row, below: list[Row], is_image: Callable[[str], bool]
) -> tuple[int, int] | None:
    """Return the columns of the names and of the labels, if this row is the header."""
    names = _names(row)
    labels = _columns_named(_LABEL_HEADERS, names)
    if not labels or any("." in cell and is_image(cell) for cell in row.cells):
        return None
    hits = _images_by_column(below, is_image)
    # The cells decide which column names the images; its header only breaks a tie.
    others = [at for at in (*_columns_named(_FILE_HEADERS, names), *hits) if at != labels[0]]
    files = max(others, key=lambda column: hits[column], default=None)
    if files is None or files >= len(names) or hits[files] < max(1, hits[labels[0]]):
        return None
    if names.count(names[labels[0]]) > 1:
        raise DataError(
            f"{path}, line {row.line}: two columns are named {row.cells[labels[0]]!r}. Rename one."
        )
    return files, labels[0]


def _names(row: Row) -> list[str]:
    return [_NOT_THE_NAME.sub("", cell.casefold()) for cell in row.cells]


def _vagueness(row: Row) -> tuple[bool, list[bool]]:
    names = _names(row)
    lacks = [not _columns_named([header], names) for header in _LABEL_HEADERS]
    return not _columns_named(_FILE_HEADERS, names), lacks


def _columns_named(wanted: Sequence[str], names: list[str]) -> list[int]:
    return [at for one in wanted for at, name in enumerate(names) if name in (one, one + "s")]


def _without_header(
    path: Path, text: str, heads: dict[str, list[Row]], is_image: Callable[[str], bool]
) -> Table:
    hits = {
        separator: _images_by_column([row for row in head if len(row.cells) > 1], is_image)
        for separator, head in heads.items()
    }
    separator = max(hits, key=lambda separator: max(hits[separator].values(), default=0))
    counts = hits[separator]
    if not counts:
        raise DataError(
            f"{path}: none of its rows has both the name of an image in {path.parent} and a label. "
            "Keep it in the images' folder, with rows such as: IMG_0012.jpg,7"
        )
    files = [column for column, count in counts.items() if count == max(counts.values())]
    rows = _all_rows(path, text, separator)
    named = [row for row in heads[separator] if is_image(row.cell(files[0]))]
    others = {at for row in named for at, cell in enumerate(row.cells) if cell} - {files[0]}
    if len(files) > 1 or len(others) != 1:
        line = max(named, key=lambda row: len(row.cells)).line
        raise DataError(
            f"{path}, line {line}: it is not clear which column holds the labels. "
            "Add a header row that names one column `file` and one `label`."
        )
    (label,) = others
    return Table(rows, files[0], label, max(files[0], label) + 1)


def _images_by_column(rows: Sequence[Row], is_image: Callable[[str], bool]) -> Counter[int]:
    cells = {(column, cell) for row in rows for column, cell in enumerate(row.cells) if cell}
    return Counter(column for column, cell in sorted(cells) if is_image(cell))


def _read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise DataError(f"{path}, line {line}: not UTF-8 text. Save it as CSV UTF-8.") from None


def _rows(text: str, separator: str, strict: bool) -> Iterator[Row]:
    reader = csv.reader(
        io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict
    )
    line = 1
    try:
        for raw in reader:
            cells = [_AS_TEXT.sub(r"\1\2", cell.strip(_PADDING)) for cell in raw]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error:
        raise DataError(f"line {line}: its quotes don't pair up. Close or remove them.") from None


def _head(text: str, separator: str) -> list[Row]:
    rows: list[Row] = []
    with suppress(DataError):
        rows.extend(islice(_rows(text, separator, strict=False), _ROWS_TO_JUDGE))
    return rows


def _all_rows(path: Path, text: str, separator: str) -> list[Row]:
    # Read leniently, one stray quote would swallow all the rows after it.
    try:
        return list(_rows(text, separator, strict=True))
    except DataError as error:
        raise DataError(f"{path}, {error}") from None
