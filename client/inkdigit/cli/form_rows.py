"""The answers of `inkdigit read` by named columns: a row for each page, or each row of a table."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import Any

from msgspec import Struct, defstruct
from msgspec.structs import astuple

from inkdigit.cli.exits import CommandError
from inkdigit.cli.number_rows import Cells, FileNumbers, rows_of
from inkdigit.cli.rows import DOUBTFUL, Finding, Shape
from inkdigit_engine.reading_result import Field, PageReading
from inkdigit_engine.records import rounded
from inkdigit_engine.result import Cause, Status
from inkdigit_engine.shell.regions import CHECKED, boxes_cell, parse_boxes

_PLACE: list[Any] = [("path", str), ("page", int | None)]
_ROW: list[Any] = [("row", int | None, None)]
_STATUS: list[Any] = [("status", Status), ("confidence", float | None, None)]
_AFTER: list[Any] = [
    ("to_check", str | None, None),
    ("error", str | None),
    ("cause", Cause | None),
    ("regions", str | None, None),
    ("rotation", int | None),
    ("file_rows", int),
    ("model", str),
    ("model_version", str),
    ("settings", str | None),
]


def form_shape(names: Sequence[str], ascii: bool, table: bool) -> Shape:
    """With `ascii`, each region also has a column that gives its digits in ASCII."""
    twins = {name: f"{name}_ascii" if ascii else "" for name in names}
    columns = [column for pair in twins.items() for column in pair if column]
    before = _PLACE + _ROW * table + _STATUS
    taken = Counter(map(str.casefold, [*columns, CHECKED, *(each[0] for each in before + _AFTER)]))
    if clash := next((column for column, count in taken.items() if count > 1), None):
        raise CommandError(f"Two columns would be named {clash!r}. Give yours another name.")
    # A region's name need not be one that Python allows for an attribute.
    attributes = {column: f"cell_{place}" for place, column in enumerate(columns)}
    row_type: Any = defstruct(
        "FormRow",
        [*before, *((name, str | None, None) for name in attributes.values()), *_AFTER],
        kw_only=True,
        rename={name: column for column, name in attributes.items()},
        namespace={"findings": lambda row: list(_findings(twins, row))}
        | ({} if table else {"row": None}),
    )
    cells = partial(_cells, twins, attributes)
    rows = partial(rows_of, row_type=row_type, cells_of=cells)
    return Shape(FileNumbers, row_type, rows, "field", frozenset(columns if table else ()))


def _cells(twins: dict[str, str], attributes: dict[str, str], page: PageReading) -> Iterator[Cells]:
    for row, group in groupby(page.fields, lambda field: field.row):
        fields = list(group)
        cells = _summary(fields) | ({"row": row} if row else {})
        for field in fields:
            for column, text in ((field.name, field.text), (twins.get(field.name), field.ascii)):
                if column in attributes:
                    cells[attributes[column]] = text.replace("\n", " ") or None
        yield cells


def _summary(fields: Sequence[Field]) -> Cells:
    doubtful = [field.name for field in fields if field.status in DOUBTFUL]
    confidences = [field.confidence or 0.0 for field in fields if field.text]
    if doubtful:
        # Unlike a word elsewhere on a page, one in a field stands where a number should.
        status = Status.UNSURE if confidences else Status.REJECTED
    else:
        status = Status.SURE if confidences else Status.BLANK
    return {
        "status": status,
        "confidence": rounded(min(confidences, default=None)),
        "to_check": " ".join(doubtful) or None,
        "regions": boxes_cell({field.name: field.box for field in fields}),
    }


def _findings(twins: dict[str, str], row: Struct) -> Iterator[Finding]:
    cells = dict(zip(row.__struct_encode_fields__, astuple(row), strict=True))
    if cells["status"] == Status.ERROR:
        yield Finding("error", "", Status.ERROR, None, None, None, None)
        return
    boxes, doubtful = parse_boxes(cells["regions"] or ""), set((cells["to_check"] or "").split())
    for name, twin in twins.items():
        text = cells[name]
        if name in doubtful:
            status = Status.UNSURE if text else Status.REJECTED
        else:
            status = Status.SURE if text else Status.BLANK
        yield Finding(name, twin, status, text, cells.get(twin), None, boxes.get(name))
