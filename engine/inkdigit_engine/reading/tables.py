"""Reads ruled tables cell by cell, so that an empty cell moves nothing."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from operator import contains
from typing import TypeAlias

from msgspec.structs import replace

from inkdigit_engine.errors import ImageError
from inkdigit_engine.reading.cells import cells_of, is_plain
from inkdigit_engine.reading.grid import Grid, find_grids
from inkdigit_engine.reading.judging import summary
from inkdigit_engine.reading.marks import Mark
from inkdigit_engine.reading.spelling import OTHER
from inkdigit_engine.reading.view import View
from inkdigit_engine.reading.writing import Writing, find_writing
from inkdigit_engine.reading_result import Field, PageReading, ReadOptions, Row
from inkdigit_engine.result import Cause, Status

RowReader: TypeAlias = Callable[[Writing, str, Callable[[Mark], bool]], list[Row]]
"""Reads the wanted marks, as the rows of the region of that name."""

# Shares of the written cells that are sure.
_PLAINLY_UPRIGHT = 0.75
_READABLE = 0.25


def read_table(view: View, options: ReadOptions, read: RowReader) -> PageReading:
    """Return the page with a field for each cell of the named columns, row by row."""
    wanted, first = len(options.table), options.rotate or 0
    grids = find_grids(view.turned(first))
    if not grids:
        raise ImageError(
            Cause.UNSUPPORTED,
            "There is no table with lines between its cells. Photograph all of it, lying flat.",
        )
    rows, columns = grids[0].shape
    turns = [first] * (columns == wanted)
    if options.rotate is None:
        turns += [180] * (columns == wanted) + [90, 270] * (rows == wanted)
    pages: list[PageReading] = []
    for degrees in turns:
        turned = grids if degrees == first else find_grids(view.turned(degrees))
        if turned and turned[0].shape[1] == wanted:
            pages.append(_page(degrees, turned, options.table, read))
            if not degrees and _reads_well(pages[-1], _PLAINLY_UPRIGHT):
                break
    # A wrong count of columns may happen to be the count of rows.
    if not any(columns == wanted or _reads_well(page, _READABLE) for page in pages):
        raise ImageError(
            Cause.UNSUPPORTED,
            f"The table seems to have {columns} columns and {rows} rows, but {wanted} columns "
            "were given. Give a place for each, and photograph all of it, lying flat.",
        )
    return _best(pages)


def _best(pages: list[PageReading]) -> PageReading:
    best, *others = sorted(pages, key=lambda page: -_evidence(page))
    if others and _evidence(best) < 1.2 * _evidence(others[0]) + 2:
        # Photos are mostly upright, but nothing favours one side over the other.
        return _doubted(best) if pages[0].rotation or best.rotation else best
    return best


def _in_reading_order(grids: list[Grid]) -> list[Grid]:
    """A list that is too long for one table goes on under it, or to its right."""

    def place(grid: Grid) -> int:
        left, top, _, _ = grid.sides(0, 0)
        corner = grid.view.box(left, top, left, top)
        return corner.left + corner.top

    return sorted(grids, key=place)


def _page(degrees: int, grids: list[Grid], names: Sequence[str], read: RowReader) -> PageReading:
    rows: list[Row] = []
    fields: list[Field] = []
    for grid in _in_reading_order([grid for grid in grids if grid.shape[1] == len(names)]):
        if grid.cut_off:
            raise ImageError(
                Cause.UNSUPPORTED, "The table runs off the picture. Photograph all of it."
            )
        before = fields[-1].row if fields else 0
        for own, cells in _table(grid, names, read):
            rows += own
            fields += [replace(field, row=before + field.row) for field in cells]
    status, confidence, text, ascii = summary(rows, "\n")
    if status is Status.SURE and any(field.status is Status.UNSURE for field in fields):
        status = Status.UNSURE
    answer = status, confidence, text, ascii
    return PageReading(*answer, *grids[0].view.page_size, degrees, tuple(rows), tuple(fields))


def _table(
    grid: Grid, names: Sequence[str], read: RowReader
) -> Iterator[tuple[list[Row], list[Field]]]:
    """Yield each row of a table but its headings, and any row of numbers just under it."""
    under = grid.shape[0]
    grid = replace(grid, rules=[*grid.rules, grid.rules[-1].moved(grid.row_height)])
    writing = find_writing(grid.view)
    cells = cells_of(grid, writing)
    for down in range(under + 1):
        rows: list[Row] = []
        fields = []
        for across, name in enumerate(names):
            if name:
                cell = cells[down, across]
                own = (
                    read(writing, name, partial(contains, cell.marks))
                    if writing and cell.marks
                    else []
                )
                box = grid.view.box(*grid.sides(down, across))
                field = Field(name, *summary(own, " "), box, down + 1)
                plain = down < under and is_plain(cell, own)
                fields.append(field if plain else _doubted_field(field))
                rows += own
        numbers = sum(bool(field.text) and OTHER not in field.text for field in fields)
        words = sum(field.status is Status.REJECTED for field in fields)
        # A pupil who was absent has words for marks too, but still has a number.
        headings = not down and not numbers and 2 * words > len(fields)
        if not headings and (down < under or 2 * numbers > len(fields)):
            yield rows, fields


def _reads_well(page: PageReading, share: float) -> bool:
    return _evidence(page) >= share * sum(field.status is not Status.BLANK for field in page.fields)


def _evidence(page: PageReading) -> int:
    return sum(field.status is Status.SURE for field in page.fields)


def _doubted_field(field: Field) -> Field:
    return replace(field, status=Status.UNSURE if field.text else Status.REJECTED)


def _doubted(page: PageReading) -> PageReading:
    fields = tuple(_doubted_field(field) if field.text else field for field in page.fields)
    return replace(page, status=Status.UNSURE if page.text else page.status, fields=fields)
