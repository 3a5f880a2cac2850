"""Finds and erases thin, straight, near-horizontal lines, sparing the strokes that cross them."""

import math
import re
import statistics
from collections.abc import Callable, Iterator
from functools import partial

import cv2
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from inkdigit_engine.ink.masks import above, bar, minus, square
from inkdigit_engine.page import Pixels

_MOST_TILT = math.radians(16)
# Perspective gives lines different tilts; each pass takes one of them.
_PASSES = 4
_STRETCHES = 3
_NEAREST = cv2.INTER_NEAREST
_MOST_PERSPECTIVE = math.radians(6)
_RUNS = re.compile(b"\1+")


class Line(Struct, frozen=True):
    place: float
    """How far down the image its middle is, from 0 to 1."""
    thickness: int
    strength: float
    swing: float
    """How much its strength varies, as a thin line's does from one row of pixels to the next."""
    whole: bool
    """Whether it runs out of the image at both ends."""


def find_lines(
    strength: Pixels, floor: float, coverage: float, is_printed: Callable[[Line], bool]
) -> tuple[Pixels, list[Line]]:
    """Return the printed ones among the lines that exceed `floor` for `coverage` of the width.

    With them comes their ceiling: the most strength that they explain, at each pixel.
    """
    rows, columns = strength.shape
    ceiling = np.zeros_like(strength)
    printed: list[Line] = []
    tilt, play = 0.0, _MOST_TILT
    # A row of slack either side lets a line bend a little, as paper does.
    unexplained = slack = cv2.dilate(strength, bar(3, 1))
    for _ in range(_PASSES):
        # What only crosses a row must not count, or a grid and a digit add up to a line.
        runs = cv2.morphologyEx(
            above(unexplained, floor), cv2.MORPH_OPEN, bar(1, 3 + columns // 40)
        )
        slope = _slope(runs, coverage, tilt, play)
        if slope is None:
            break
        rise = math.ceil(abs(slope) * columns)
        shear = np.array([[1, 0, 0], [-slope, 1, rise if slope > 0 else 0]], np.float32)
        levelled = partial(cv2.warpAffine, M=shear, dsize=(columns, rows + rise), flags=_NEAREST)
        level = levelled(cv2.bitwise_and(unexplained, runs))
        found = [
            (band, line)
            for band, line in _lines_along(level, rise, floor, coverage)
            if line.thickness <= max(5, 0.08 * max(rows, columns) + 2) and is_printed(line)
        ]
        if not found:
            break
        # Lines that are level to the pixel, as in a scan, need no slack.
        limits = _limits(levelled(slack) if rise or printed else strength, found, floor, coverage)
        if len(found) > 1 and rise > 2:
            short = _cut_short(above(level, floor), levelled(np.full_like(slack, 255)))
            limits[short] = min(255, 1.5 * statistics.median(line.strength for _, line in found))
        back = cv2.warpAffine(limits, shear, (columns, rows), flags=_NEAREST | cv2.WARP_INVERSE_MAP)
        ceiling = cv2.max(ceiling, back)
        unexplained = cv2.dilate(beyond(strength, ceiling), bar(3, 1))
        if not printed:
            tilt, play = math.atan(slope), _MOST_PERSPECTIVE
        printed += [line for _, line in found]
    return ceiling, printed


def beyond(strength: Pixels, ceiling: Pixels) -> Pixels:
    """Return what the lines don't explain. A trace stays faint, and a stroke gets its strength."""
    excess = minus(strength, ceiling)
    rest: Pixels = cv2.min(strength, cv2.add(excess, excess))
    return rest


def bridged(original: Pixels, rest: Pixels, lines: list[Line]) -> Pixels:
    """Return `rest` with the strokes that crossed the erased lines joined again."""
    reach = max(line.thickness for line in lines) + 3
    # Growing more than shrinking bridges a slanting stroke too, at the price of a short stub.
    bridges = cv2.erode(cv2.dilate(rest, square(reach)), square(reach - 2))
    joined: Pixels = cv2.min(original, bridges)
    return joined


def _lines_along(
    level: Pixels, rise: int, floor: float, coverage: float
) -> Iterator[tuple[slice, Line]]:
    rows, columns = level.shape
    covered = cv2.reduce(above(level, floor), 1, cv2.REDUCE_AVG).ravel() >= 255 * coverage
    for run in _RUNS.finditer(covered.tobytes()):
        start, end = run.span()
        band = slice(max(0, start - 2), end + 2)
        along = level[max(0, start - 1) : end + 1].max(axis=0)
        whole = min(max(along[:2].tolist()), max(along[-2:].tolist())) > floor
        along.sort(kind="stable")
        # A stroke may run along the line for most of its length.
        weak, usual = along.item(int((1 - coverage) * columns)), along.item(columns // 2)
        swing = min(0.4, 2 * (usual - weak) / usual)
        place = (start + end - rise) / 2 / (rows - rise)
        yield band, Line(place, end - start, along.item(columns * 3 // 5), swing, whole)


def _limits(
    level: Pixels, found: list[tuple[slice, Line]], floor: float, coverage: float
) -> Pixels:
    # A stroke along one line makes that one seem to swing.
    gain = 1.1 + statistics.median_low(line.swing for _, line in found)
    limits = np.zeros_like(level)
    for band, _ in found:
        limits[band] = cv2.convertScaleAbs(_profile(level[band], coverage), None, gain, floor / 2)
    return limits


def _cut_short(mask: Pixels, inside: Pixels) -> NDArray[np.bool_]:
    """Return the rows of the tilted lines that leave through the top or the bottom of the frame."""
    inked, length = (cv2.reduce(each, 1, cv2.REDUCE_AVG).ravel() for each in (mask, inside))
    rows: NDArray[np.bool_] = (inked > 0.85 * length) & (length > 25) & (length < 255)
    return rows


def _profile(band: Pixels, coverage: float) -> Pixels:
    """Return the line without the strokes on it or beside it."""
    rows, columns = band.shape
    length = columns // _STRETCHES
    stretches = np.sort(band[:, : _STRETCHES * length].reshape(rows, _STRETCHES, length))
    # Between the middles of two stretches, a bent line may be where it is in either.
    local = cv2.dilate(stretches[..., length // 2].repeat(2, axis=1), bar(1, 3))
    # A stroke can fill most of a stretch, but not of the whole line.
    overall = np.sort(band, kind="stable")[:, int((1.05 - coverage) * columns), None]
    beside = cv2.dilate(overall, np.ones((3 + columns // 140, 1), np.uint8))
    most = cv2.max(beside, cv2.convertScaleAbs(overall, None, 1.25))
    profile: Pixels = np.minimum(cv2.resize(local, (columns, rows)), most)
    return profile


def _slope(mask: Pixels, coverage: float, tilt: float, play: float) -> float | None:
    """Return the slope of the line across `mask` that is best covered, if any is covered enough."""
    columns = mask.shape[1]
    if cv2.countNonZero(cv2.reduce(mask, 0, cv2.REDUCE_MAX)) < coverage * columns:
        return None
    found = cv2.HoughLines(
        mask,
        1,
        1.5 / columns,
        int(coverage * columns),
        min_theta=math.pi / 2 + tilt - play,
        max_theta=math.pi / 2 + tilt + play,
    )
    if found is None or not len(found):
        return None
    # A line with some thickness is covered at several tilts; its own is the middle one.
    rho, theta = found.reshape(-1, 2)[:24].T
    heights = (rho - columns / 2 * np.cos(theta)) / np.sin(theta)
    same_line = theta[np.abs(heights - heights[0]) <= 4]
    slope = math.tan(float(same_line.min() + same_line.max()) / 2 - math.pi / 2)
    return slope if abs(slope) * columns >= 1 else 0
