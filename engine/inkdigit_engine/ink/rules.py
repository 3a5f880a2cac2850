"""Erases printed lines: ruled and squared paper, and the box of a form."""

import math

import cv2
import numpy as np
from msgspec import Struct

from inkdigit_engine.ink.paper import Marks, above, square, stands_out
from inkdigit_engine.ink.pieces import Rect
from inkdigit_engine.page import Pixels

_MOST_TILT = math.radians(16)
# The share of the way across that a line must be unbroken for.
_RULE_COVERAGE = 0.8
_BOX_COVERAGE = 0.65
# Perspective gives lines different tilts; each pass takes one of them.
_PASSES = 3


class _Erased(Struct, frozen=True):
    strength: Pixels
    lines: int
    level: float
    """The strength of the strongest line."""
    thickness: int


def erase_rules(marks: Marks) -> Marks:
    """Return the marks without the lines that cross the whole frame, unless they are strokes."""
    if min(marks.strength.shape) < 24:
        return marks
    across, down = _erase_both_ways(
        marks.strength, max(marks.noise, 0.08 * marks.peak), _RULE_COVERAGE
    )
    if not across.lines and not down.lines:
        return marks
    rest = _mended(marks.strength, across, down)
    peak = cv2.minMaxLoc(rest)[1]
    level = max(across.level, down.level)
    if level < 0.55 * peak:
        return Marks(rest, peak, marks.noise)

    # Lines as dark as the pen may be the digit itself, cropped tightly: a 1, or the bar of a 7.
    noise = max(marks.noise, 0.15 * level)
    if not stands_out(peak, noise):
        return marks if (across.lines, down.lines) == (0, 1) else Marks(rest, peak, noise)
    sides = _sides_reached(rest, peak, max(across.thickness, down.thickness))
    if max(across.lines, down.lines) < 2 and sides >= 2 - down.lines:
        return marks
    if across.lines + down.lines < 4 and sides >= 3:
        return marks
    return Marks(rest, peak, marks.noise)


def erase_box(marks: Marks, rect: Rect) -> Marks | None:
    """Return the marks without the four-sided box at `rect`, or None if it holds no writing."""
    left, top, width, height = rect
    window = np.s_[top : top + height, left : left + width]
    box = marks.strength[window]
    across, down = _erase_both_ways(box, max(marks.noise, 0.12 * marks.peak), _BOX_COVERAGE)
    if across.lines < 2 or down.lines < 2:
        return None
    rest = _mended(box, across, down)
    # The corners of a squarish 0 are left over too, but its middle is empty.
    middle = rest[height // 4 : height - height // 4, width // 4 : width - width // 4]
    pen = cv2.minMaxLoc(middle)[1]
    if (
        not stands_out(pen, marks.noise)
        or cv2.boundingRect(above(middle, 0.3 * pen))[3] < height / 5
    ):
        return None
    strength = np.zeros_like(marks.strength)
    strength[window] = rest
    return Marks(strength, cv2.minMaxLoc(rest)[1], marks.noise)


def _erase_both_ways(strength: Pixels, floor: float, coverage: float) -> tuple[_Erased, _Erased]:
    across = _erase_across(strength, floor, coverage)
    return across, _erase_across(cv2.transpose(strength), floor, coverage)


def _erase_across(strength: Pixels, floor: float, coverage: float) -> _Erased:
    """Erase the near-horizontal lines."""
    rows, columns = strength.shape
    lines, level, thickness = 0, 0.0, 0
    for _ in range(_PASSES):
        # A row of slack either side lets a line bend a little, as paper does.
        slack = cv2.dilate(strength, np.ones((3, 1), np.uint8))
        slope = _slope(above(slack, floor), coverage)
        if slope is None:
            break
        rise = math.ceil(abs(slope) * columns)
        shear = np.array([[1, 0, 0], [-slope, 1, rise if slope > 0 else 0]], np.float32)
        level_rows = cv2.warpAffine(slack, shear, (columns, rows + rise), flags=cv2.INTER_NEAREST)
        inked = level_rows > floor
        covered = np.count_nonzero(inked, axis=1) >= coverage * columns
        if coverage == _RULE_COVERAGE:
            covered &= inked[:, :2].any(axis=1) & inked[:, -2:].any(axis=1)
        ceiling = np.zeros(rows + rise, np.uint8)
        edges = np.flatnonzero(np.diff(covered, prepend=False, append=False)).tolist()
        for start, end in zip(edges[::2], edges[1::2], strict=True):
            if end - start <= max(5, 0.08 * max(rows, columns) + 2):
                own = float(np.median(level_rows[start:end].max(axis=0)))
                # A thin line's strength swings as it passes from one row of pixels to the next.
                ceiling[start:end] = min(255, int(1.35 * own + floor / 2))
                lines, level, thickness = lines + 1, max(level, own), max(thickness, end - start)
        if not ceiling.any():
            break
        flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
        ceilings = cv2.warpAffine(
            np.repeat(ceiling[:, None], columns, 1), shear, (columns, rows), flags=flags
        )
        strength = cv2.bitwise_and(strength, cv2.compare(strength, ceilings, cv2.CMP_GT))
    return _Erased(strength, lines, level, thickness)


def _slope(mask: Pixels, coverage: float) -> float | None:
    """Return the slope of the line across `mask` that is best covered, if any is covered enough."""
    columns = mask.shape[1]
    if cv2.countNonZero(cv2.reduce(mask, 0, cv2.REDUCE_MAX)) < coverage * columns:
        return None
    found = cv2.HoughLines(
        mask,
        1,
        1.5 / columns,
        int(coverage * columns),
        min_theta=math.pi / 2 - _MOST_TILT,
        max_theta=math.pi / 2 + _MOST_TILT,
    )
    if found is None or not len(found):
        return None
    # A line with some thickness is covered at several tilts; its own is the middle one.
    rho, theta = found.reshape(-1, 2)[:24].T
    heights = (rho - columns / 2 * np.cos(theta)) / np.sin(theta)
    same_line = theta[np.abs(heights - heights[0]) <= 4]
    return math.tan(float(same_line.min() + same_line.max()) / 2 - math.pi / 2)


def _mended(original: Pixels, across: _Erased, down: _Erased) -> Pixels:
    """Return what neither pass erased, with the strokes that crossed a line joined again."""
    rest = cv2.min(across.strength, cv2.transpose(down.strength))
    bridge = square(max(across.thickness, down.thickness) + 1)
    mended: Pixels = cv2.min(original, cv2.morphologyEx(rest, cv2.MORPH_CLOSE, bridge))
    return mended


def _sides_reached(strength: Pixels, peak: float, margin: int) -> int:
    rows, columns = strength.shape
    outlines = cv2.findContours(
        above(strength, 0.4 * peak), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE
    )[0]
    longest = max(map(len, outlines))
    strokes = np.concatenate([outline for outline in outlines if 3 * len(outline) >= longest])
    left, top, width, height = cv2.boundingRect(strokes)
    return sum(gap <= margin for gap in (left, top, columns - left - width, rows - top - height))
