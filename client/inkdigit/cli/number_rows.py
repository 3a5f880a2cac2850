"""The answers of `inkdigit read`: a record for each file, and a row for each number."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeAlias, TypeVar

from msgspec import Struct, json

from inkdigit.cli.rows import Finding, Shape, box_of
from inkdigit_engine.model_names import version_of
from inkdigit_engine.reading_result import PageReading, ReadOptions
from inkdigit_engine.records import FileReading, box_cells, error_cells, rounded
from inkdigit_engine.result import Cause, Failure, Status

R = TypeVar("R")
Cells: TypeAlias = dict[str, Any]


class FileNumbers(FileReading, gc=False):
    settings: str | None = None


def settings_cell(options: ReadOptions) -> str | None:
    """Name the options that change the answers, so that `--resume` can compare them."""
    cells = {
        "digits": options.digits and "-".join(map(str, dict.fromkeys(options.digits))),
        "rotate": options.rotate,
        # A thousand of them would outweigh the row.
        "regions": version_of(json.encode(options.regions)) if options.regions else None,
        "table": version_of(json.encode(options.table)) if options.table else None,
    }
    return " ".join(f"{name}={cell}" for name, cell in cells.items() if cell is not None) or None


class NumberRow(Struct, kw_only=True, gc=False):
    path: str
    page: int | None
    row: int | None = None
    number: int | None = None
    status: Status
    text: str | None = None
    ascii: str | None = None
    confidence: float | None = None
    error: str | None
    cause: Cause | None
    left: int | None = None
    top: int | None = None
    width: int | None = None
    height: int | None = None
    rotation: int | None
    file_rows: int
    model: str
    model_version: str
    settings: str | None

    def findings(self) -> Sequence[Finding]:
        box = box_of(self.left, self.top, self.width, self.height)
        return (Finding("text", "ascii", self.status, self.text, self.ascii, self.confidence, box),)


def rows_of(
    record: FileNumbers,
    row_type: Callable[..., R],
    cells_of: Callable[[PageReading], Iterable[Cells]],
) -> list[R]:
    """Return the rows that `cells_of` gives for each page, and one if it gives none."""
    failure = Failure(record.cause, record.error or "") if record.cause else None
    pages = record.pages or (PageReading(record.status, error=failure),)
    found = []
    for number, page in enumerate(pages, 1):
        error, cause = error_cells(page.error)
        shared = {
            "page": number if record.pages else None,
            "rotation": None if error else page.rotation,
            "status": page.status,
            "error": error,
            "cause": cause,
        }
        found += [shared | cells for cells in list(cells_of(page)) or [{}]]
    file = {"path": record.path, "model": record.model, "model_version": record.model_version}
    return [
        row_type(**cells, **file, settings=record.settings, file_rows=len(found)) for cells in found
    ]


def _numbers(page: PageReading) -> Iterator[Cells]:
    for down, row in enumerate(page.rows, 1):
        for across, number in enumerate(row.numbers, 1):
            yield {
                "row": down,
                "number": across,
                "status": number.status,
                "text": number.text or None,
                "ascii": number.ascii or None,
                "confidence": rounded(number.confidence) if number.text else None,
                **dict(zip(number.box.__struct_fields__, box_cells(number.box), strict=True)),
            }


NUMBERS = Shape(FileNumbers, NumberRow, lambda file: rows_of(file, NumberRow, _numbers), "number")
