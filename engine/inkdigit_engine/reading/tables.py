"""Reads a ruled table cell by cell, so that an empty cell moves nothing."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from operator import contains
from typing import TypeAlias

from msgspec.structs import replace

from inkdigit_engine.errors import ImageError
from inkdigit_engine.reading.dirt import pen_of
from inkdigit_engine.reading.grid import Grid, find_grid
from inkdigit_engine.reading.judging import summary
from inkdigit_engine.reading.marks import Mark
from inkdigit_engine.reading.view import View
from inkdigit_engine.reading.writing import Writing, find_writing
from inkdigit_engine.reading_result import Field, PageReading, ReadOptions, Row
from inkdigit_engine.result import Box, Cause, Status

RowReader: TypeAlias = Callable[[Writing, str, Callable[[Mark], bool]], list[Row]]
"""Reads the wanted marks, as the rows of the region of that name."""

# In character heights. Writing that is closer than this across a wall may be one number.
_APART = 0.4
# A faint digit may be found only in pieces, which are still this high.
_STROKE = 0.3
_PLAINLY_UPRIGHT = 0.75


def read_table(view: View, options: ReadOptions, read: RowReader) -> PageReading:
    """Return the page with a field for each cell of the named columns, row by row."""
    pages: list[PageReading] = []
    for degrees, grid in _ways_up(view, options):
        pages.append(_page(degrees, grid, options.table, read))
        written = sum(field.status is not Status.BLANK for field in pages[-1].fields)
        if not degrees and _evidence(pages[-1]) >= _PLAINLY_UPRIGHT * written:
            break
    best, *others = sorted(pages, key=lambda page: -_evidence(page))
    if others and _evidence(best) < 1.2 * _evidence(others[0]) + 2:
        # Photos are mostly upright, but nothing favours one side over the other.
        return _doubted(best) if pages[0].rotation or best.rotation else best
    return best


def _ways_up(view: View, options: ReadOptions) -> Iterator[tuple[int, Grid]]:
    """Yield each turn of the page that gives its table the right number of columns."""
    wanted, first = len(options.table), options.rotate or 0
    grid = find_grid(view.turned(first))
    if grid is None:
        raise ImageError(
            Cause.UNSUPPORTED,
            "There is no table with a line around each cell. Photograph all of it, lying flat.",
        )
    rows, columns = grid.shape
    turns = [first] * (columns == wanted)
    if options.rotate is None:
        turns += [180] * (columns == wanted) + [90, 270] * (rows == wanted)
    found = False
    for degrees in turns:
        turned = grid if degrees == first else find_grid(view.turned(degrees))
        if turned and turned.shape[1] == wanted:
            if turned.cut_off:
                raise ImageError(
                    Cause.UNSUPPORTED, "The table runs off the picture. Photograph all of it."
                )
            found = True
            yield degrees, turned
    if not found:
        raise ImageError(
            Cause.UNSUPPORTED,
            f"The table seems to have {columns} columns and {rows} rows, but {wanted} columns "
            "were given. Give a place for each, and photograph all of it, lying flat.",
        )


def _page(degrees: int, grid: Grid, names: Sequence[str], read: RowReader) -> PageReading:
    writing = find_writing(grid.view)
    marks: defaultdict[tuple[int, int], set[Mark]] = defaultdict(set)
    inks: defaultdict[tuple[int, int], list[Mark]] = defaultdict(list)
    if writing:
        pen = pen_of(writing.marks, writing.size)
        for mark in writing.marks:
            cell = grid.cell_of(writing.box(mark))
            marks[cell].add(mark)
            if mark.height >= _STROKE * writing.size and pen.may_have_made(mark):
                inks[cell].append(mark)
    rows: list[Row] = []
    fields: list[Field] = []
    for down in range(grid.shape[0]):
        for across, name in enumerate(names):
            if not name:
                continue
            cell, own, plain = (down, across), [], True
            if writing and marks[cell]:
                own = read(writing, name, partial(contains, marks[cell]))
                beside = inks[down, across - 1] + inks[down, across + 1]
                plain = _is_plain(writing, own, inks[cell], beside)
            field = Field(name, *summary(own, " "), grid.box(*cell), down + 1)
            fields.append(field if plain else _doubted_field(field))
            rows += own
        if not down and 2 * sum(field.status is Status.REJECTED for field in fields) > len(fields):
            # The headings.
            rows, fields = [], []
    status, confidence, text, ascii = summary(rows, "\n")
    if status is Status.SURE and any(field.status is Status.UNSURE for field in fields):
        status = Status.UNSURE
    answer = status, confidence, text, ascii
    return PageReading(*answer, *grid.view.page_size, degrees, tuple(rows), tuple(fields))


def _is_plain(writing: Writing, rows: list[Row], ink: list[Mark], beside: list[Mark]) -> bool:
    """Return whether all of a cell's ink is one number, well apart from its neighbours'."""
    numbers = [number for row in rows for number in row.numbers]
    return len(numbers) <= 1 and all(
        any(_overlap(writing.box(mark), number.box) for number in numbers)
        and all(mark.gap(other) >= _APART * max(mark.height, other.height) for other in beside)
        for mark in ink
    )


def _overlap(one: Box, other: Box) -> bool:
    middle = one.left + one.width / 2
    return other.left <= middle <= other.left + other.width


def _evidence(page: PageReading) -> int:
    return sum(field.status is Status.SURE for field in page.fields)


def _doubted_field(field: Field) -> Field:
    return replace(field, status=Status.UNSURE if field.text else Status.REJECTED)


def _doubted(page: PageReading) -> PageReading:
    fields = tuple(_doubted_field(field) if field.text else field for field in page.fields)
    return replace(page, status=Status.UNSURE if page.text else page.status, fields=fields)
