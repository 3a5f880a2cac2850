"""Tells printed lines from strokes: ruled and squared paper, and a form's box or underline."""

from collections.abc import Callable

import cv2
import numpy as np

from inkdigit_engine.ink.lines import Line, bridged, erase_lines
from inkdigit_engine.ink.masks import above
from inkdigit_engine.ink.paper import Marks, stands_out
from inkdigit_engine.ink.pieces import LEAST_FRAME, Rect
from inkdigit_engine.page import Pixels


def erase_rules(marks: Marks) -> Marks:
    """Return the marks without the lines that cross the whole frame, unless they are strokes."""
    if min(marks.strength.shape) < LEAST_FRAME:
        return marks

    def is_rule(line: Line) -> bool:
        return line.whole

    floor = max(marks.noise, 0.08 * marks.peak)
    rest, across, down = _erased_both_ways(marks.strength, floor, 0.8, is_rule)
    if not across and not down:
        return marks
    peak = cv2.minMaxLoc(rest)[1]
    level = max(line.strength for line in across + down)
    # Where a line leaves through a corner or bends, a faint trace of it is left.
    erased = Marks(rest, peak, max(marks.noise, min(0.8 * level, 0.3 * peak)))
    if level < (0.55 if max(len(across), len(down)) > 1 else 0.35) * peak:
        return erased

    # Lines as dark as the pen may be the digit itself, cropped tightly: a 1, or the bar of a 7.
    if not stands_out(peak, max(marks.noise, 0.15 * level)):
        return marks if len(down) == 1 and not across else Marks(rest, 0, marks.noise)
    sides = _sides_reached(rest, peak, max(line.thickness for line in across + down))
    if max(len(across), len(down)) < 2 and sides >= 2 - len(down):
        return marks
    return (
        marks if len(across + down) < 3 and sides >= (1 if min(rest.shape) < 40 else 3) else erased
    )


def erase_box(marks: Marks, rect: Rect) -> Marks | None:
    """Return the marks inside the four-sided box at `rect`, or None if that is no box."""

    def is_wall(line: Line) -> bool:
        return abs(line.place - 0.5) > 0.36

    box = _window(marks.strength, rect)
    rest, across, down = _erased_both_ways(box, max(marks.noise, 0.1 * marks.peak), 0.65, is_wall)
    if len(across) < 2 or len(down) < 2:
        return None
    rows, columns = rest.shape
    middle = rest[rows // 4 : -rows // 4, columns // 4 : -columns // 4]
    pen = cv2.minMaxLoc(middle)[1]
    if stands_out(pen, max(marks.noise, 0.1 * marks.peak)) and _extent(middle, pen)[3] >= rows / 5:
        return _only(marks, rect, rest)
    # A squarish 0 leaves its rounded corners behind. An empty box leaves nothing.
    level = 0.3 * min(line.strength for line in across + down) + marks.noise
    left_over = cv2.countNonZero(above(rest, level)) / max(1, cv2.countNonZero(above(box, level)))
    corner = 2 + min(rows, columns) // 12
    inked = all(box[y, x].max() > level for y in _ends(corner) for x in _ends(corner))
    return Marks(marks.strength, 0, marks.noise) if inked and left_over < 0.1 else None


def erase_underline(marks: Marks, rect: Rect) -> Marks | None:
    """Return the marks above a line that runs well past them on both sides, if there is one."""
    _, _, width, height = rect
    if width < max(LEAST_FRAME, 1.45 * height):
        return None
    field = _window(marks.strength, rect)
    floor = max(marks.noise, 0.1 * marks.peak)
    rest, lines = erase_lines(field, floor, 0.85, lambda line: line.place > 0.7)
    pen = cv2.minMaxLoc(rest)[1]
    if not lines or not stands_out(pen, marks.noise):
        return None
    left, _, across, down = _extent(rest, pen)
    if min(left, width - left - across) < 0.14 * width or down < 0.5 * height:
        return None
    return _only(marks, rect, bridged(field, rest, lines))


def _erased_both_ways(
    strength: Pixels, floor: float, coverage: float, is_printed: Callable[[Line], bool]
) -> tuple[Pixels, list[Line], list[Line]]:
    without_across, across = erase_lines(strength, floor, coverage, is_printed)
    without_down, down = erase_lines(cv2.transpose(strength), floor, coverage, is_printed)
    if not across and not down:
        return strength, [], []
    rest = cv2.min(without_across, cv2.transpose(without_down))
    return bridged(strength, rest, across + down), across, down


def _ends(length: int) -> tuple[slice, slice]:
    return slice(length), slice(-length, None)


def _window(strength: Pixels, rect: Rect) -> Pixels:
    left, top, width, height = rect
    return strength[top : top + height, left : left + width]


def _only(marks: Marks, rect: Rect, rest: Pixels) -> Marks:
    strength = np.zeros_like(marks.strength)
    _window(strength, rect)[:] = rest
    return Marks(strength, cv2.minMaxLoc(rest)[1], marks.noise)


def _extent(strength: Pixels, peak: float) -> Rect:
    """Return the rectangle around the longer marks."""
    mask = above(strength, 0.4 * peak)
    outlines = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    longest = max(map(len, outlines))
    strokes = np.concatenate([outline for outline in outlines if 3 * len(outline) >= longest])
    left, top, width, height = cv2.boundingRect(strokes)
    return left, top, width, height


def _sides_reached(strength: Pixels, peak: float, margin: int) -> int:
    rows, columns = strength.shape
    left, top, width, height = _extent(strength, peak)
    return sum(gap <= margin for gap in (left, top, columns - left - width, rows - top - height))
