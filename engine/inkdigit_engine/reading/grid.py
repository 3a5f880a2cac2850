"""Finds the cells of a ruled table, wherever and at whatever slant it was photographed."""

from bisect import bisect
from statistics import median

import cv2
import numpy as np
from cv2.typing import MatLike
from msgspec import Struct

from inkdigit_engine.ink.masks import bar, square
from inkdigit_engine.reading.marks import darkness_of
from inkdigit_engine.reading.view import View
from inkdigit_engine.result import Box

_SIDE = 1400
# In pixels at that size.
_LEAST_CELL = 14
# Of its rectangle. The loop of a digit fills less, and a cell in perspective not all.
_LEAST_FILL = 0.84
# The share of the table that a line must cross. A heading over two columns leaves out a little.
_LEAST_COVER = 0.6


class Grid(Struct, frozen=True):
    view: View
    """The table alone, as seen from straight above."""
    walls: list[float]
    rules: list[float]
    cut_off: bool
    """Whether its walls run on to where the picture ends."""

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rules) - 1, len(self.walls) - 1

    def cell_of(self, box: Box) -> tuple[int, int]:
        """Return the row and the column of a box's middle. Outside, one is not within `shape`."""
        middle = box.left + box.width / 2, box.top + box.height / 2, 1
        x, y, depth = np.linalg.solve(self.view.to_page, middle)
        return bisect(self.rules, y / depth) - 1, bisect(self.walls, x / depth) - 1

    def box(self, row: int, column: int) -> Box:
        (left, right), (top, bottom) = self.walls[column : column + 2], self.rules[row : row + 2]
        return self.view.box(left, top, right, bottom)


def find_grid(view: View) -> Grid | None:
    """Return the table with the most cells."""
    small = view.shrunk(max(view.grey.shape) / _SIDE)
    darkness = darkness_of(small.grey)
    ink = cv2.compare(darkness.strength, cv2.add(darkness.noise, 3), cv2.CMP_GT)
    cells = _cells(cv2.morphologyEx(ink, cv2.MORPH_CLOSE, square(3)))
    if len(cells) < 2:
        return None
    corners = _corners(np.concatenate(cells))
    if corners is None:
        return None
    top, right, bottom, left = np.linalg.norm(corners - np.roll(corners, -1, 0), axis=1).tolist()
    size = median(min(cv2.minAreaRect(cell)[1]) for cell in cells)
    margin = round(size / 2)
    width, height = round(max(top, bottom)), round(max(left, right))
    level = np.array([(0, 0), (width, 0), (width, height), (0, height)], np.float32) + margin
    to_flat = cv2.getPerspectiveTransform(corners, level)
    flat = cv2.warpPerspective(ink, to_flat, (width + 2 * margin, height + 2 * margin))
    walls, rules = _lines(cv2.transpose(flat), size, height), _lines(flat, size, width)
    if min(len(walls), len(rules)) < 2:
        return None
    # The writing is read at the size that it has.
    zoom = view.grey.shape[1] / small.grey.shape[1]
    to_page = small.to_page @ np.linalg.inv(to_flat) @ np.diag([1 / zoom, 1 / zoom, 1])
    grey = cv2.warpPerspective(
        view.grey,
        np.linalg.solve(view.to_page, to_page),
        [round(zoom * side) for side in flat.shape[::-1]],
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    table = View(grey, to_page, view.page_size)
    cut_off = False
    for rule, step in ((rules[0], -size), (rules[-1], size)):
        beyond = np.array([[(x, rule + 1.2 * step) for x in walls]])
        seen = cv2.perspectiveTransform(beyond, np.linalg.inv(to_flat))
        if (seen < 0).any() or (seen > ink.shape[::-1]).any():
            cut_off |= _walls_reach(flat, walls, rule + 0.25 * step, size)
    return Grid(table, [zoom * x for x in walls], [zoom * y for y in rules], cut_off)


def _walls_reach(flat: MatLike, walls: list[float], y: float, size: float) -> bool:
    line = cv2.dilate(flat[None, int(np.clip(y, 0, len(flat) - 1))], bar(1, 0.4 * size))[0]
    return bool(np.count_nonzero(line[np.array(walls, np.intp)]) >= 2)


def _cells(ink: MatLike) -> list[MatLike]:
    """Return the outlines of the holes in the patch of ink that has the most of them."""
    outlines, family = cv2.findContours(ink, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    holes: dict[int, list[MatLike]] = {}
    for outline, parent in zip(outlines, family[0, :, 3].tolist() if outlines else (), strict=True):
        if parent >= 0 and _is_cell(outline):
            holes.setdefault(parent, []).append(outline)
    return max(holes.values(), key=len, default=[])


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


def _lines(ink: MatLike, size: float, length: int) -> list[float]:
    """Return the heights of the level lines of a table that is `length` wide."""
    straight = cv2.morphologyEx(cv2.dilate(ink, bar(3, 1)), cv2.MORPH_OPEN, bar(1, 1.2 * size))
    # Paper is seldom flat, so a line may wander by a fifth of a cell.
    cover = np.count_nonzero(cv2.dilate(straight, bar(0.4 * size, 1)), axis=1) / length
    edges = np.flatnonzero(np.diff(cover > _LEAST_COVER, prepend=False, append=False))
    lines: list[float] = edges.reshape(-1, 2).mean(axis=1).tolist()
    return lines
