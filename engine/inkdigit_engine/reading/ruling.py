"""Tells printed lines from writing on a level page: rules, grids, boxes and combs."""

from collections import defaultdict
from itertools import pairwise
from statistics import median

import cv2
import numpy as np
from cv2.typing import MatLike
from msgspec import Struct

from inkdigit_engine.ink.masks import above, bar, square
from inkdigit_engine.reading.dirt import CLEAR
from inkdigit_engine.reading.marks import BLACK

# An oval fills 0.79 of its rectangle, and a squarish 0 up to 0.9.
_FRAME_FILL = 0.93
_LEAST_TEETH = 4


class Ruling(Struct, frozen=True):
    rest: MatLike
    """The strength without the lines. Strokes that cross a line are whole."""
    upright: MatLike | None
    """A mask of the upright lines and the boxes, without the strokes that cross them."""


def may_be_ruled(strength: MatLike, noise: int, size: float) -> bool:
    """A quick test for any line that is strong enough to be taken for ink."""
    least = 0.5 * cv2.minMaxLoc(strength)[1]
    thick = cv2.dilate(strength, square(3))
    bars = [bar(1.5 * size, 1)]
    if 2 * least > CLEAR * noise:
        # On patterned paper the line model is given everything anyway, level lines and all.
        bars.append(bar(1, 1.3 * size))
    return any(cv2.minMaxLoc(_kept_up(thick, each))[1] > least for each in bars)


def remove_ruling(strength: MatLike, noise: MatLike, size: float, longest: float) -> Ruling:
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
    lined, ceiling = above(levels, 0), cv2.addWeighted(levels, 1.35, noise, 0.7, 0)
    erased = cv2.bitwise_and(cv2.compare(strength, ceiling, cv2.CMP_LE), lined)
    # So what rises only a little above it must be near some other ink.
    certain = cv2.compare(strength, cv2.addWeighted(levels, 2, noise, 2, 0), cv2.CMP_GT)
    certain = cv2.morphologyEx(certain, cv2.MORPH_OPEN, np.ones((2, 2), np.uint8))
    lonely = cv2.subtract(lined, cv2.dilate(certain, square(7)))
    rest = cv2.subtract(strength, cv2.max(erased, lonely))
    # Growing more than shrinking bridges a slanting stroke too, at the price of a short stub.
    bridges = cv2.erode(cv2.dilate(rest, square(9)), square(7))
    rest = cv2.min(strength, bridges)
    if down is None:
        return Ruling(rest, None)
    gone = cv2.compare(cv2.add(rest, rest), strength, cv2.CMP_LE)
    return Ruling(rest, cv2.bitwise_and(above(down, 0), gone))


def beyond_lines(strength: MatLike, size: float) -> MatLike:
    """Return what stands out from all long lines, including those too faint to need removing."""
    across = _runs(cv2.dilate(strength, bar(3, 1)), bar(1, 1.3 * size))
    down = _runs(cv2.dilate(strength, bar(1, 3)), bar(1.3 * size, 1))
    return cv2.addWeighted(strength, 1, cv2.max(across, down), -1.3, 0)


def points_on_lines(strength: MatLike, size: float) -> MatLike:
    """Return the strength that small marks would have if the lines under them were not there."""
    light, lined = BLACK - strength.astype(np.float32), np.zeros_like(strength)
    for way in (1, -1):
        long = _runs(cv2.dilate(strength, bar(*(5, 1)[::way])), bar(*(1, 1.3 * size)[::way]))
        # Over a stretch as short as this, a line that slopes keeps its strength.
        line = cv2.min(long, _runs(strength, bar(*(1, 0.45 * size)[::way])))
        # Ink takes its share of the light that the line leaves.
        light *= BLACK / np.maximum(BLACK - line.astype(np.float32), 0.4 * BLACK)
        lined = cv2.max(lined, line)
    own = (BLACK - light).clip(0, 255).astype(np.uint8)
    return cv2.min(own, cv2.convertScaleAbs(cv2.subtract(strength, lined), alpha=2.5))


def _either(one: MatLike | None, other: MatLike | None) -> MatLike | None:
    return other if one is None else one if other is None else cv2.max(one, other)


def _runs(strength: MatLike, kernel: MatLike) -> MatLike:
    """Return the strength that is kept up for the length of `kernel`, inside the image."""
    return cv2.dilate(_kept_up(strength, kernel), kernel)


def _kept_up(strength: MatLike, kernel: MatLike) -> MatLike:
    return cv2.erode(strength, kernel, borderType=cv2.BORDER_CONSTANT, borderValue=(0,))


def _lines(strength: MatLike, noise: MatLike, size: float, length: float) -> MatLike | None:
    """Return the strength of the level lines, wherever there is one, or None if there are none."""
    # Short runs with a little slack, chained with a little more, follow a line that bends.
    short = _runs(cv2.dilate(strength, bar(3, 1)), bar(1, min(size, length)))
    long = _runs(cv2.dilate(short, bar(5, 1)), bar(1, length))
    levels = cv2.min(short, long)
    found = cv2.compare(levels, noise, cv2.CMP_GT)
    if not cv2.countNonZero(found):
        return None
    # Digits that touch make long runs too, but not thin ones.
    broad = _runs(levels, bar(max(11, 0.3 * size), 1))
    thin = cv2.compare(levels, cv2.add(broad, broad), cv2.CMP_GT)
    levels = cv2.bitwise_and(levels, cv2.bitwise_and(found, thin))
    return cv2.dilate(levels, bar(1, 5))


def _frames(strength: MatLike, noise: MatLike) -> MatLike | None:
    """Return the strength of the lines around exact rectangles, however small."""
    near = cv2.dilate(strength, square(5))
    edge = cv2.max(noise, cv2.convertScaleAbs(near, alpha=0.4))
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
            # The hole's own outline goes around any digit that touches the frame.
            corners = cv2.convexHull(hole)
            level = 1.25 * min(near.item(y, x) for [[x, y]] in corners.tolist())
            cv2.drawContours(levels, [corners], -1, (level,), 7)
    return None if levels is None else cv2.min(levels, near)


def _short_walls(strength: MatLike, noise: MatLike, across: MatLike, size: float) -> MatLike | None:
    """Return the strength of the walls between two rules, and of the teeth of a comb."""
    rules = cv2.dilate(across, bar(5, 1))
    runs = _runs(cv2.dilate(strength, bar(1, 3)), bar(max(9, 0.35 * size), 1))
    edge = cv2.max(noise, cv2.convertScaleAbs(cv2.dilate(runs, bar(1, 5)), alpha=0.5))
    _, labels, stats, _ = cv2.connectedComponentsWithStats(cv2.compare(runs, edge, cv2.CMP_GT))
    walls, teeth, ceilings = [], defaultdict(list), np.zeros(len(stats), np.uint8)
    for label in np.flatnonzero(stats[:, 2] <= np.maximum(8, 0.2 * stats[:, 3])).tolist():
        left, top, width, height, _ = stats[label].tolist()
        x, bottom = left + width // 2, top + height - 1
        level = int(runs[top + height // 2, left : left + width].max())
        if (ceiling := 1.6 * rules.item(bottom, x)) < level:
            continue
        # A wall is no stronger than its rule. What is, is writing that lies on it.
        ceilings[label] = min(255, ceiling)
        if height >= 1.25 * size and 1.6 * rules.item(top, x) >= level:
            walls.append(label)
        else:
            teeth[bottom // round(size / 2)].append((x, height, label))
    for band in teeth:
        walls += _regular(teeth[band] + teeth.get(band + 1, []), size)
    if not walls:
        return None
    chosen = np.zeros(len(stats), np.uint8)
    chosen[walls] = ceilings[walls]
    return cv2.dilate(cv2.min(runs, chosen[labels.astype(np.intp)]), square(3))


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
