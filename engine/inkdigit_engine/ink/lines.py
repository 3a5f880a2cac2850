"""Finds and erases thin, straight, near-horizontal lines, sparing the strokes that cross them."""

import math
from collections.abc import Callable

import cv2
import numpy as np
from msgspec import Struct

from inkdigit_engine.ink.masks import above, square
from inkdigit_engine.page import Pixels

_MOST_TILT = math.radians(16)
# Perspective gives lines different tilts; each pass takes one of them.
_PASSES = 4


class Line(Struct, frozen=True):
    place: float
    """How far down the image its middle is, from 0 to 1."""
    thickness: int
    strength: float
    whole: bool
    """Whether it runs out of the image at both ends."""


def erase_lines(
    strength: Pixels, floor: float, coverage: float, is_printed: Callable[[Line], bool]
) -> tuple[Pixels, list[Line]]:
    """Erase the printed ones among the lines that exceed `floor` for `coverage` of the width."""
    rows, columns = strength.shape
    erased: list[Line] = []
    for _ in range(_PASSES):
        # A row of slack either side lets a line bend a little, as paper does.
        slack = cv2.dilate(strength, np.ones((3, 1), np.uint8))
        slope = _slope(above(slack, floor), coverage)
        if slope is None:
            break
        rise = math.ceil(abs(slope) * columns)
        shear = np.array([[1, 0, 0], [-slope, 1, rise if slope > 0 else 0]], np.float32)
        level = cv2.warpAffine(slack, shear, (columns, rows + rise), flags=cv2.INTER_NEAREST)
        covered = np.count_nonzero(level > floor, axis=1) >= coverage * columns
        edges = np.flatnonzero(np.diff([False, *covered.tolist(), False])).tolist()
        ceilings = np.zeros_like(level)
        for start, end in zip(edges[::2], edges[1::2], strict=True):
            band = slice(max(0, start - 1), end + 1)
            along = level[band].max(axis=0)
            whole = bool(along[:2].max() > floor and along[-2:].max() > floor)
            place = (start + end - rise) / 2 / rows
            line = Line(place, end - start, float(np.sort(along)[columns * 3 // 5]), whole)
            if line.thickness <= max(5, 0.08 * max(rows, columns) + 2) and is_printed(line):
                # A thin line's strength swings as it passes from one row of pixels to the next.
                ceilings[band] = min(255, int(1.35 * line.strength + floor / 2))
                erased.append(line)
        if not ceilings.any():
            break
        flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
        ceilings = cv2.warpAffine(ceilings, shear, (columns, rows), flags=flags)
        strength = cv2.bitwise_and(strength, cv2.compare(strength, ceilings, cv2.CMP_GT))
    return strength, erased


def bridged(original: Pixels, rest: Pixels, lines: list[Line]) -> Pixels:
    """Return `rest` with the strokes that crossed the erased lines joined again."""
    reach = max(line.thickness for line in lines) + 3
    # Growing more than shrinking bridges a slanting stroke too, at the price of a short stub.
    bridges = cv2.erode(cv2.dilate(rest, square(reach)), square(reach - 2))
    joined: Pixels = cv2.min(original, bridges)
    return joined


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
