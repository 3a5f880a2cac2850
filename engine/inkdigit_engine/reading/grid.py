"""Finds the cells of ruled tables, wherever and at whatever slant they were photographed."""

from bisect import bisect
from statistics import median

import cv2
import numpy as np
from cv2.typing import MatLike
from msgspec import Struct

from inkdigit_engine.ink.masks import square
from inkdigit_engine.reading.grid_lines import Line, bordered, level_lines
from inkdigit_engine.reading.marks import darkness_of
from inkdigit_engine.reading.view import View

_SIDE = 1400
# In pixels at that size.
_LEAST_CELL = 14
_EDGE = 4
# Of its rectangle. The loop of a digit fills less, and a cell in perspective not all.
_LEAST_FILL = 0.84
# In cells. There is room for a row that was added under the table.
_MARGIN = 1.3
_WIDEST_OPEN_COLUMN = 12


class Grid(Struct, frozen=True):
    view: View
    """The table alone, as seen from straight above."""
    walls: list[Line]
    rules: list[Line]
    cut_off: bool
    """Whether its lines run on to where the picture ends."""

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rules) - 1, len(self.walls) - 1

    @property
    def row_height(self) -> float:
        return float(np.median(np.diff([rule.middle for rule in self.rules])))

    def cell_of(self, x: float, y: float) -> tuple[int, int]:
        """Return the row and the column of a point. Outside, one is not within `shape`."""
        row = bisect(self.rules, y, key=lambda rule: rule.at(x))
        return row - 1, bisect(self.walls, x, key=lambda wall: wall.at(y)) - 1

    def sides(self, row: int, column: int) -> tuple[float, float, float, float]:
        """Return the left, top, right and bottom of a cell."""
        walls, rules = self.walls[column : column + 2], self.rules[row : row + 2]
        x, y = (sum(line.middle for line in pair) / 2 for pair in (walls, rules))
        return walls[0].at(y), rules[0].at(x), walls[1].at(y), rules[1].at(x)


def find_grids(view: View) -> list[Grid]:
    """Return the tables, starting with the one that has the most cells."""
    small = view.shrunk(max(view.grey.shape) / _SIDE)
    darkness = darkness_of(small.grey)
    ink = cv2.compare(darkness.strength, cv2.add(darkness.noise, 3), cv2.CMP_GT)
    # Without their fringes, the letters of a name don't run together into a line.
    edge = cv2.convertScaleAbs(cv2.dilate(darkness.strength, square(3)), alpha=0.6)
    fine = cv2.bitwise_and(ink, cv2.compare(darkness.strength, edge, cv2.CMP_GT))
    tables = _tables(cv2.morphologyEx(ink, cv2.MORPH_CLOSE, square(3)))
    return [grid for table in tables if (grid := _grid(view, small, fine, *table))]


def _grid(
    view: View, small: View, ink: MatLike, outline: MatLike, cells: list[MatLike]
) -> Grid | None:
    size = median(min(cv2.minAreaRect(cell)[1]) for cell in cells)
    # A frame around the page may join the table, and enclose the title.
    corners = _corners(
        np.concatenate([cell for cell in cells if min(cv2.minAreaRect(cell)[1]) < 2.5 * size])
    )
    if corners is None:
        return None
    top, right, bottom, left = np.linalg.norm(corners - np.roll(corners, -1, 0), axis=1).tolist()
    width, height = max(top, bottom), max(left, right)
    level = np.array([(0, 0), (width, 0), (width, height), (0, height)], np.float32)
    # A table without a border goes on beyond its closed cells.
    to_level, most = cv2.getPerspectiveTransform(corners, level), _WIDEST_OPEN_COLUMN * size
    whole = cv2.perspectiveTransform(outline.astype(np.float32), to_level)[:, 0]
    whole = np.concatenate([whole.clip(-most, level[2] + most), level])
    origin = whole.min(axis=0) - _MARGIN * size
    extent = (whole.max(axis=0) + _MARGIN * size - origin).round().astype(int).tolist()
    to_flat = cv2.getPerspectiveTransform(corners, (level - origin).astype(np.float32))
    flat = cv2.warpPerspective(ink, to_flat, extent)
    on_side, (x, y) = cv2.transpose(flat), (-origin).tolist()
    walls, rules = level_lines(on_side, size, y, y + height), level_lines(flat, size, x, x + width)
    if min(len(walls), len(rules)) < 2:
        return None
    to_small = np.linalg.inv(to_flat)
    ends = [(x, y) for y, x in _loose_ends(walls, rules, size)] + _loose_ends(rules, walls, size)
    cut_off = sum(_is_at_edge(end, to_small, ink) for end in ends) >= 2
    walls, rules = bordered(walls, rules, on_side, size), bordered(rules, walls, flat, size)
    if min(len(walls), len(rules)) < 2:
        return None
    # The writing is read at the size that it has.
    zoom = view.grey.shape[1] / small.grey.shape[1]
    to_page = small.to_page @ to_small @ np.diag([1 / zoom, 1 / zoom, 1])
    grey = cv2.warpPerspective(
        view.grey,
        np.linalg.solve(view.to_page, to_page),
        [round(zoom * side) for side in extent],
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    walls, rules = ([line.scaled(zoom) for line in lines] for lines in (walls, rules))
    return Grid(View(grey, to_page, view.page_size), walls, rules, cut_off)


def _loose_ends(lines: list[Line], crossing: list[Line], size: float) -> list[tuple[float, float]]:
    """Return, as along and across, the ends of the lines that pass the outer `crossing` ones."""
    return [
        (line.along[at] + sign * line.step, line.across[at])
        for line in lines
        for at, sign in ((0, -1), (-1, 1))
        if sign * (line.along[at] - crossing[at].at(line.across[at])) > 0.15 * size
    ]


def _is_at_edge(point: tuple[float, float], to_picture: MatLike, picture: MatLike) -> bool:
    x, y = cv2.perspectiveTransform(np.array([[point]]), to_picture)[0, 0].tolist()
    return bool(min(x, y, picture.shape[1] - x, picture.shape[0] - y) < _EDGE)


def _tables(ink: MatLike) -> list[tuple[MatLike, list[MatLike]]]:
    """Return the outline of each patch of ink that has cells, and theirs. The most come first."""
    outlines, family = cv2.findContours(ink, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    holes: dict[int, list[MatLike]] = {}
    for outline, parent in zip(outlines, family[0, :, 3].tolist() if outlines else (), strict=True):
        if parent >= 0 and _is_cell(outline):
            holes.setdefault(parent, []).append(outline)
    tables = [(outlines[parent], cells) for parent, cells in holes.items() if len(cells) > 1]
    return sorted(tables, key=lambda table: -len(table[1]))


def _is_cell(hole: MatLike) -> bool:
    width, height = cv2.minAreaRect(hole)[1]
    # Its own outline goes around any digit that touches a line.
    area = cv2.contourArea(cv2.convexHull(hole))
    return min(width, height) >= _LEAST_CELL and area >= _LEAST_FILL * width * height


def _corners(points: MatLike) -> MatLike | None:
    """Return the four corners around the points, clockwise from the top left."""
    hull = cv2.convexHull(points)
    if len(hull) < 4:
        return None
    corners = cv2.approxPolyN(hull, 4).reshape(-1, 2).astype(np.float32)
    x, y = (corners - corners.mean(axis=0)).T
    corners = corners[np.arctan2(y, x).argsort()]
    # The top is the side that points most nearly to the right.
    sides = np.roll(corners, -1, 0) - corners
    first = int(np.abs(np.arctan2(sides[:, 1], sides[:, 0])).argmin())
    ordered: MatLike = np.roll(corners, -first, 0)
    return ordered
