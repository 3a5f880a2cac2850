"""The answers of `inkdigit read --region`: a row for each page, and a column for each region."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from msgspec import Struct, defstruct
from msgspec.structs import astuple

from inkdigit.cli.exits import CommandError
from inkdigit.cli.number_rows import Cells, FileNumbers, rows_of
from inkdigit.cli.rows import DOUBTFUL, Finding, Shape
from inkdigit_engine.reading_result import PageReading
from inkdigit_engine.records import rounded
from inkdigit_engine.result import Cause, Status
from inkdigit_engine.shell.regions import CHECKED, boxes_cell, parse_boxes

_BEFORE: list[Any] = [
    ("path", str),
    ("page", int | None),
    ("status", Status),
    ("confidence", float | None, None),
]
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


def form_shape(names: Sequence[str], ascii: bool) -> Shape:
    """With `ascii`, each region also has a column that gives its digits in ASCII."""
    twins = {name: f"{name}_ascii" if ascii else "" for name in names}
    columns = [column for pair in twins.items() for column in pair if column]
    taken = Counter([*columns, CHECKED, *(field[0] for field in _BEFORE + _AFTER)])
    if clash := next((column for column, count in taken.items() if count > 1), None):
        raise CommandError(f"Two columns would be named {clash!r}. Give that region another name.")
    # A region's name need not be one that Python allows for an attribute.
    attributes = {column: f"cell_{place}" for place, column in enumerate(columns)}
    row_type: Any = defstruct(
        "FormRow",
        [*_BEFORE, *((name, str | None, None) for name in attributes.values()), *_AFTER],
        kw_only=True,
        rename={name: column for column, name in attributes.items()},
        namespace={"row": None, "findings": lambda row: list(_findings(twins, row))},
    )
    cells = partial(_cells, twins, attributes)
    return Shape(FileNumbers, row_type, lambda file: rows_of(file, row_type, cells), "field")


def _cells(twins: dict[str, str], attributes: dict[str, str], page: PageReading) -> Iterator[Cells]:
    if not page.fields:
        return
    doubtful = [field.name for field in page.fields if field.status in DOUBTFUL]
    cells: Cells = {
        # Unlike a word elsewhere on a page, one in a field stands where a number should.
        "status": Status.UNSURE if doubtful and page.text else page.status,
        "confidence": rounded(page.confidence),
        "to_check": " ".join(doubtful) or None,
        "regions": boxes_cell({field.name: field.box for field in page.fields}),
    }
    for field in page.fields:
        for column, text in ((field.name, field.text), (twins.get(field.name), field.ascii)):
            if column in attributes:
                cells[attributes[column]] = text.replace("\n", " ") or None
    yield cells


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
