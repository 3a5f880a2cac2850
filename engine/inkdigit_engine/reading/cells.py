"""Sorts a table's marks into its cells, and tells which cells a person should look at."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import permutations, product
from typing import TypeAlias

import cv2
import numpy as np
from msgspec import Struct

from inkdigit_engine.ink.masks import above, bar
from inkdigit_engine.reading.dirt import Pen, pen_of
from inkdigit_engine.reading.grid import Grid
from inkdigit_engine.reading.marks import Mark, patches_of
from inkdigit_engine.reading.writing import Writing
from inkdigit_engine.reading_result import Row
from inkdigit_engine.result import Box

_Place: TypeAlias = tuple[int, int]

# In character heights. Writing that is closer than this across a wall may be one number.
_APART = 0.4
# A faint digit may be found only in pieces, which are still this high.
_STROKE = 0.3
# In usual rows. So high a row may be two, with the line between them lost.
_TWO_ROWS = 1.75
_LEAST_RULE = 0.5
# Width over height.
_SLASH = 0.7


class Cell(Struct, frozen=True):
    marks: frozenset[Mark]
    strokes: list[Box]
    """The marks that are too large to be dirt, on the page."""
    clear: bool
    """Whether all of it was seen, and its writing keeps to it."""


def cells_of(grid: Grid, writing: Writing | None) -> dict[_Place, Cell]:
    places = list(product(range(grid.shape[0]), range(grid.shape[1])))
    height = grid.row_height
    if writing is None:
        return {place: Cell(frozenset(), [], _is_seen(grid, place, height)) for place in places}
    pen, size = pen_of(writing.marks, writing.size), writing.size
    to_grid = np.linalg.solve(grid.view.to_page, writing.view.to_page)
    marks: defaultdict[_Place, set[Mark]] = defaultdict(set)
    strokes: defaultdict[_Place, list[Mark]] = defaultdict(list)
    crossed: set[_Place] = set()

    def place_of(x: float, y: float) -> _Place:
        return grid.cell_of(*(to_grid @ (x, y, 1))[:2].tolist())

    for mark in [*writing.marks, *_under_walls(writing, pen, height / to_grid[1, 1])]:
        place = place_of(mark.x, mark.y)
        if mark.labels:
            marks[place].add(mark)
        if not pen.may_have_made(mark):
            continue
        if mark.height >= _STROKE * size:
            strokes[place].append(mark)
            # Tails cross a rule all the time. What has its middle near one may be either row's.
            reach = 0.2 * mark.height
            sides = product((mark.left - 1, mark.right + 1), (mark.y - reach, mark.y + reach))
            if any(place_of(*point) != place for point in sides):
                crossed.add(place)
        elif _is_dash(mark, pen, size) and all(
            place_of(mark.x, mark.y + way * 0.3 * size) == place for way in (-1, 1)
        ):
            strokes[place].append(mark)
    cells = {}
    for place in places:
        (down, across), own = place, strokes[place]
        beside = strokes[down, across - 1] + strokes[down, across + 1]
        clear = place not in crossed and _is_seen(grid, place, height)
        clear = clear and _is_apart(own, beside) and not _is_ringed(own, size)
        cells[place] = Cell(frozenset(marks[place]), list(map(writing.box, own)), clear)
    return cells


def is_plain(cell: Cell, rows: list[Row]) -> bool:
    """Return whether a cell is clear, and all of its ink is one number."""
    numbers = [number for row in rows for number in row.numbers]
    if not cell.clear or len(numbers) != 1:
        return cell.clear and not numbers and not cell.strokes
    box = numbers[0].box
    # A stroke through the cell means that there is no mark.
    slash = numbers[0].ascii == "1" and box.width > _SLASH * box.height
    return not slash and all(
        box.left <= stroke.left + stroke.width / 2 <= box.left + box.width
        for stroke in cell.strokes
    )


def _is_seen(grid: Grid, place: _Place, usual: float) -> bool:
    """A thumb or a glare that hides a cell's writing hides its rules too."""
    left, top, right, bottom = grid.sides(*place)
    rules = grid.rules[place[0] : place[0] + 2]
    ruled = all(rule.cover(left, right) > _LEAST_RULE for rule in rules)
    return ruled and bottom - top < _TWO_ROWS * usual


def _is_dash(mark: Mark, pen: Pen, size: float) -> bool:
    return mark.width > max(_STROKE * size, 2 * mark.height) and not pen.doubts([mark])


def _is_apart(own: list[Mark], beside: list[Mark]) -> bool:
    pairs = product(own, beside)
    return all(one.gap(other) >= _APART * max(one.height, other.height) for one, other in pairs)


def _is_ringed(own: list[Mark], size: float) -> bool:
    """A ring that touches the rules or the next ring is still there, and may be read as a 0."""
    return any(
        ring.left < held.left < held.right < ring.right
        and 0.6 * size < held.height < 0.7 * ring.height
        for ring, held in permutations(own, 2)
    )


def _under_walls(writing: Writing, pen: Pen, row_height: float) -> Iterator[Mark]:
    """Yield the upright strokes that were removed with the lines, such as a 1 along a wall."""
    strength, rest = writing.darkness.strength, writing.ruling.rest
    # Summed across, a wall is equally dark wherever it wanders.
    wide = cv2.blur(strength, (7, 1))
    upright = cv2.morphologyEx(wide, cv2.MORPH_OPEN, bar(0.5 * writing.size, 1))
    walls = cv2.morphologyEx(
        cv2.dilate(upright, bar(1, 3)), cv2.MORPH_OPEN, bar(1.9 * row_height, 1)
    )
    extra = cv2.subtract(cv2.subtract(upright, walls), cv2.blur(rest, (7, 1)))
    for left, top, width, height, area in patches_of(above(extra, 0.12 * pen.peak))[2][1:].tolist():
        if height >= 0.4 * writing.size:
            box = left, top, left + width, top + height
            yield Mark(*box, round(pen.peak), area, round(pen.paper), 1, ())
