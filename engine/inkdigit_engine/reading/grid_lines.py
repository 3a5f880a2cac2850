"""Follows the lines of a table across paper that may be curled or folded."""

from statistics import median

import cv2
import numpy as np
from cv2.typing import MatLike
from msgspec import Struct
from numpy.typing import NDArray

from inkdigit_engine.ink.masks import bar

# In cells.
_STEP = 0.25
_LEAST_RUN = 1.2
_DOUBLE = 0.35
# The share of the table that a line must cross. A heading over two columns leaves out a little.
_LEAST_COVER = 0.6
_SLOPE = 0.1


class Line(Struct, frozen=True):
    """The points at which a line was seen. For a wall, `along` is downwards."""

    along: NDArray[np.float64]
    across: NDArray[np.float64]
    middle: float
    """Where it usually is, across."""
    step: float

    def at(self, along: float) -> float:
        return float(np.interp(along, self.along, self.across))

    def cover(self, start: float, end: float) -> float:
        """Return the share of a stretch in which it was seen."""
        first, last = self.along.searchsorted((start, end)).tolist()
        return float((last - first) * self.step / max(self.step, end - start))

    def moved(self, distance: float) -> "Line":
        return Line(self.along, self.across + distance, self.middle + distance, self.step)

    def scaled(self, zoom: float) -> "Line":
        return Line(zoom * self.along, zoom * self.across, zoom * self.middle, zoom * self.step)


def level_lines(ink: MatLike, size: float, start: float, end: float) -> list[Line]:
    """Return the lines, from the top, that cross a table whose cells are `size` high."""
    runs = _runs(cv2.dilate(ink, bar(5, 1)), round(_LEAST_RUN * size) | 1)
    step = round(_STEP * size)
    chains: list[list[tuple[int, float]]] = []
    for x in range(0, runs.shape[1], step):
        edges = np.flatnonzero(np.diff(runs[:, x] > 0, prepend=False, append=False))
        for y in edges.reshape(-1, 2).mean(axis=1).tolist():
            near = [each for each in chains if each[-1][0] < x and abs(each[-1][1] - y) < step]
            if near:
                max(near, key=len).append((x, y))
            else:
                chains.append([(x, y)])
    found = (Line(xs, ys, median(ys.tolist()), step) for xs, ys in map(np.transpose, chains))
    long = (line for line in found if line.cover(start, end) > _LEAST_COVER)
    lines: list[Line] = []
    for line in sorted(long, key=lambda line: line.middle):
        if not lines or line.middle - lines[-1].middle > _DOUBLE * size:
            lines.append(line)
    return lines


def _runs(ink: MatLike, length: int) -> MatLike:
    """Return the ink that is straight and nearly level for `length` pixels."""
    runs = cv2.morphologyEx(ink, cv2.MORPH_OPEN, bar(1, length))
    rise = 2 * round(_SLOPE * length / 2)
    falling = np.zeros((rise + 1, length), np.uint8)
    cv2.line(falling, (0, 0), (length - 1, rise), (1,))
    for slope in (falling, falling[::-1].copy()):
        runs = cv2.max(runs, cv2.morphologyEx(ink, cv2.MORPH_OPEN, slope))
    return runs


def bordered(lines: list[Line], crossing: list[Line], ink: MatLike, size: float) -> list[Line]:
    """Return the lines that `crossing` ones reach, with a border for each side that is open."""
    start, end = (median(line.along[at] for line in crossing) for at in (0, -1))
    lines = [line for line in lines if start - size < line.middle < end + size]
    if not lines:
        return []
    first, last = lines[0], lines[-1]
    before, after = first.moved(start - first.middle), last.moved(end - last.middle)
    return (
        [before] * _is_written_between(before, first, crossing, ink, size)
        + lines
        + [after] * _is_written_between(last, after, crossing, ink, size)
    )


def _is_written_between(
    upper: Line, lower: Line, crossing: list[Line], ink: MatLike, size: float
) -> bool:
    """Lines that were drawn too long, or those of a notebook, have nothing between their ends."""
    if lower.middle - upper.middle < 0.5 * size:
        return False
    inset = 0.2 * size
    xs = np.arange(crossing[0].middle, crossing[-1].middle, dtype=np.float32)
    ys = np.arange(inset, lower.middle - upper.middle - inset)[:, None]
    ys = ys + np.interp(xs, upper.along, upper.across)
    strip = cv2.remap(ink, np.tile(xs, (len(ys), 1)), ys.astype(np.float32), cv2.INTER_NEAREST)
    for line in crossing:
        strip[:, np.abs(xs - line.at((upper.middle + lower.middle) / 2)) < inset] = 0
    return cv2.countNonZero(strip) > size
