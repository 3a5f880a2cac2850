"""Tells printed lines from writing on a level page: rules, grids, boxes and combs."""

from collections import defaultdict
from itertools import pairwise
from statistics import median

import cv2
import numpy as np
from msgspec import Struct

from inkdigit_engine.ink.masks import square
from inkdigit_engine.page import Pixels

# An oval fills 0.79 of its rectangle, and a squarish 0 up to 0.9.
_FRAME_FILL = 0.93
_LEAST_TEETH = 4


class Ruling(Struct, frozen=True):
    rest: Pixels
    """The strength without the lines. Strokes that cross a line are whole."""
    upright: Pixels | None
    """A mask of the upright lines and the boxes, without the strokes that cross them."""


def remove_ruling(strength: Pixels, noise: Pixels, size: float, longest: float) -> Ruling:
    """Remove what is too straight for writing `size` high, with no stroke over `longest`."""
    rows, columns = strength.shape
    across = _lines(strength, noise, size, min(1.5 * longest, max(1.8 * size, 0.8 * columns)))
    down = _frames(strength, noise)
    if rows > 1.5 * size:
        length = min(longest, max(1.6 * size, 0.9 * rows))
        long = _lines(cv2.transpose(strength), cv2.transpose(noise), size, length)
        down = _either(down, None if long is None else cv2.transpose(long))
    if across is not None:
        down = _either(down, _short_walls(strength, noise, across, size))
    levels = _either(across, down)
    if levels is None:
        return Ruling(strength, None)

    # A thin line's strength swings as it passes from one row of pixels to the next.
    ceiling = cv2.addWeighted(levels, 1.35, noise, 0.7, 0)
    erased = cv2.bitwise_and(
        cv2.compare(strength, ceiling, cv2.CMP_LE), cv2.compare(levels, 0, cv2.CMP_GT)
    )
    rest = cv2.subtract(strength, erased)
    # Growing more than shrinking bridges a slanting stroke too, at the price of a short stub.
    bridges = cv2.erode(cv2.dilate(rest, square(9)), square(7))
    rest = cv2.min(strength, bridges)
    if down is None:
        return Ruling(rest, None)
    gone = cv2.compare(cv2.add(rest, rest), strength, cv2.CMP_LE)
    return Ruling(rest, cv2.bitwise_and(cv2.compare(down, 0, cv2.CMP_GT), gone))


def _either(one: Pixels | None, other: Pixels | None) -> Pixels | None:
    return other if one is None else one if other is None else cv2.max(one, other)


def _bar(rows: float, columns: float) -> Pixels:
    return np.ones((round(rows) | 1, round(columns) | 1), np.uint8)


def _runs(strength: Pixels, bar: Pixels) -> Pixels:
    """Return the strength that is kept up for the length of `bar`, inside the image."""
    return cv2.dilate(
        cv2.erode(strength, bar, borderType=cv2.BORDER_CONSTANT, borderValue=(0,)), bar
    )


def _lines(strength: Pixels, noise: Pixels, size: float, length: float) -> Pixels | None:
    """Return the strength of the level lines, wherever there is one, or None if there are none."""
    # Short runs with a little slack, chained with a little more, follow a line that bends.
    short = _runs(cv2.dilate(strength, _bar(3, 1)), _bar(1, min(size, length)))
    long = _runs(cv2.dilate(short, _bar(5, 1)), _bar(1, length))
    levels = cv2.min(short, long)
    found = cv2.compare(levels, noise, cv2.CMP_GT)
    if not cv2.countNonZero(found):
        return None
    # Digits that touch make long runs too, but not thin ones.
    broad = _runs(levels, _bar(max(11, 0.4 * size), 1))
    thin = cv2.compare(levels, cv2.add(broad, broad), cv2.CMP_GT)
    levels = cv2.bitwise_and(levels, cv2.bitwise_and(found, thin))
    return cv2.dilate(levels, _bar(1, 5))


def _frames(strength: Pixels, noise: Pixels) -> Pixels | None:
    """Return the strength of the lines around exact rectangles, however small."""
    edge = cv2.max(noise, cv2.convertScaleAbs(cv2.dilate(strength, square(5)), alpha=0.4))
    mask = cv2.compare(strength, cv2.add(edge, 3), cv2.CMP_GT)
    outlines, family = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    levels = None
    for index in np.flatnonzero(family[0, :, 3] >= 0).tolist() if outlines else ():
        hole = outlines[index]
        if (area := cv2.contourArea(hole)) < 150:
            continue
        _, (width, height), _ = cv2.minAreaRect(hole)
        if min(width, height) >= 12 and area >= _FRAME_FILL * width * height:
            levels = np.zeros_like(strength) if levels is None else levels
            cv2.drawContours(levels, [hole], -1, (255,), 7)
    return None if levels is None else cv2.bitwise_and(levels, cv2.dilate(strength, square(5)))


def _short_walls(strength: Pixels, noise: Pixels, across: Pixels, size: float) -> Pixels | None:
    """Return the strength of the walls between two rules, and of the teeth of a comb."""
    rules = cv2.dilate(across, _bar(5, 1))
    runs = _runs(cv2.dilate(strength, _bar(1, 3)), _bar(max(9, 0.35 * size), 1))
    edge = cv2.max(noise, cv2.convertScaleAbs(cv2.dilate(runs, _bar(1, 5)), alpha=0.5))
    _, labels, stats, _ = cv2.connectedComponentsWithStats(cv2.compare(runs, edge, cv2.CMP_GT))
    walls, teeth = [], defaultdict(list)
    for label in np.flatnonzero(stats[:, 2] <= np.maximum(8, 0.2 * stats[:, 3])).tolist():
        left, top, width, height, _ = stats[label].tolist()
        x, bottom = left + width // 2, top + height - 1
        level = int(runs[top + height // 2, left : left + width].max())
        if 1.6 * rules.item(bottom, x) < level:
            continue
        if height >= 1.25 * size and 1.6 * rules.item(top, x) >= level:
            walls.append(label)
        else:
            teeth[bottom // round(2 * size)].append((x, height, label))
    for band in teeth:
        walls += _regular(teeth[band] + teeth.get(band + 1, []), size)
    if not walls:
        return None
    chosen = np.zeros(len(stats), np.uint8)
    chosen[walls] = 255
    return cv2.dilate(cv2.bitwise_and(runs, chosen[labels]), square(3))


def _regular(teeth: list[tuple[int, int, int]], size: float) -> list[int]:
    """Return the labels of the teeth that are as alike, and as evenly spaced, as print is."""
    if len(teeth) < _LEAST_TEETH:
        return []
    usual = median(height for _, height, _ in teeth)
    alike = sorted(tooth for tooth in teeth if abs(tooth[1] - usual) <= 2)
    steps = [after[0] - before[0] for before, after in pairwise(alike)]
    if len(alike) < _LEAST_TEETH or (pitch := median(steps)) < 0.6 * size:
        return []
    even = sum(abs(step - round(step / pitch) * pitch) <= 1.5 for step in steps)
    return [label for _, _, label in alike] if even >= max(3, 0.75 * len(steps)) else []
