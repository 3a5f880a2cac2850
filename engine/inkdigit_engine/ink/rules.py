"""Tells printed lines from strokes: ruled and squared paper, and a form's box or underline."""

import statistics
from collections.abc import Callable

import cv2
import numpy as np

from inkdigit_engine.ink.lines import Line, beyond, bridged, find_lines
from inkdigit_engine.ink.masks import Rect, above, minus, reaching, square
from inkdigit_engine.ink.paper import Marks, stands_out
from inkdigit_engine.ink.pieces import LEAST_FRAME
from inkdigit_engine.page import Pixels

# In grey levels: what JPEG leaves along a line, which is finer than any stroke that is as faint.
_RIPPLE = 5.5


def erase_rules(marks: Marks, roomy: bool) -> Marks:
    """Return the marks without the lines that cross the whole frame, unless they are strokes.

    In a `roomy` frame, which is known to have a margin around the writing, none is.
    """
    if min(marks.strength.shape) < LEAST_FRAME:
        return marks

    def is_rule(line: Line) -> bool:
        return line.whole

    floor = max(marks.noise, 0.08 * marks.peak)
    rest, across, down = _erased_both_ways(marks.strength, floor, 0.8, is_rule)
    if not across and not down:
        return marks
    if len(across) > 1 and not down:
        rest, down = _without_walls(rest, floor, across)
    peak = cv2.minMaxLoc(rest)[1]
    level = max(line.strength for line in across + down)
    if level > 0.35 * peak and _is_only_ruling(rest, marks.noise, level):
        return marks if len(down) == 1 and not across and not roomy else Marks(rest, 0, marks.noise)
    # Where a line bends or blurs, a faint trace of it is left.
    erased = Marks(rest, peak, max(marks.noise, min(0.7 * level, 0.25 * peak)))
    several = max(len(across), len(down)) > 1
    if roomy or len(across + down) > 2 or level < (0.55 if several else 0.35) * peak:
        return erased

    # Lines as dark as the pen may be the digit itself, cropped tightly: a 1, or the bar of a 7.
    sides = _sides_reached(rest, peak, max(line.thickness for line in across + down))
    if not several and sides >= 2 - len(down):
        return marks
    return marks if sides >= (1 if min(rest.shape) < 40 else 3) else erased


def erase_box(marks: Marks, rect: Rect) -> Marks | None:
    """Return the marks inside the four-sided box at `rect`, or None if that is no box."""

    def is_wall(line: Line) -> bool:
        return abs(line.place - 0.5) > 0.36

    box = marks.window(rect)
    rest, across, down = _erased_both_ways(box, max(marks.noise, 0.1 * marks.peak), 0.65, is_wall)
    if len(across) < 2 or len(down) < 2:
        return None
    rows, columns = rest.shape
    middle = rest[rows // 4 : -rows // 4, columns // 4 : -columns // 4]
    pen = cv2.minMaxLoc(middle)[1]
    if stands_out(pen, max(marks.noise, 0.04 * marks.peak)) and _extent(middle, pen)[3] >= rows / 5:
        rim, inside = 1 + min(rows, columns) // 12, np.zeros_like(rest)
        inside[rim:-rim, rim:-rim] = 1
        return marks.only(rect, reaching(rest, 0.25 * pen, inside))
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
    field = marks.window(rect)
    floor = max(marks.noise, 0.1 * marks.peak)
    ceiling, lines = find_lines(field, floor, 0.85, lambda line: line.place > 0.7)
    rest = beyond(field, ceiling)
    pen = cv2.minMaxLoc(rest)[1]
    if not lines or not stands_out(pen, marks.noise):
        return None
    left, _, across, down = _extent(rest, pen)
    if min(left, width - left - across) < 0.14 * width or down < 0.5 * height:
        return None
    return marks.only(rect, bridged(field, rest, lines))


def _is_only_ruling(rest: Pixels, noise: float, level: float) -> bool:
    """Return whether nothing but traces is left of lines with the strength `level`."""
    # The scrap of a line that cuts a corner is too short to be found, but stays by the frame.
    rim = min(rest.shape) // 16
    inner = cv2.minMaxLoc(cv2.blur(rest, (3, 3))[rim:-rim, rim:-rim])[1]
    return not stands_out(inner, max(_RIPPLE, 0.7 * noise, 0.08 * level))


def _without_walls(strength: Pixels, floor: float, rules: list[Line]) -> tuple[Pixels, list[Line]]:
    """Erase the walls of a row of cells: they are printed like its rules, and end at them."""
    level = statistics.median(rule.strength for rule in rules)
    thickness = max(rule.thickness for rule in rules)
    if cv2.minMaxLoc(strength)[1] < 0.7 * level:
        return strength, []
    _, top, _, height = _extent(strength, level)
    rows, columns = strength.shape
    slack = thickness + 0.04 * columns
    ends_at_rules = (
        any(abs(r.place * rows - y) < slack for r in rules) for y in (top, top + height)
    )
    if height < 4 * thickness or not all(ends_at_rules):
        return strength, []

    def is_wall(line: Line) -> bool:
        return 0.7 * level < line.strength < 1.3 * level and line.thickness <= thickness + 1

    row = strength[top : top + height]
    ceiling, walls = find_lines(cv2.transpose(row), floor, 0.8, is_wall)
    if len(walls) < 2:
        return strength, []
    rest = strength.copy()
    rest[top : top + height] = bridged(row, beyond(row, cv2.transpose(ceiling)), walls)
    # Where a wall met a rule, a stub is left.
    between = np.zeros_like(rest)
    between[top + thickness : top + height - thickness] = 1
    return reaching(rest, floor, between), walls


def _erased_both_ways(
    strength: Pixels, floor: float, coverage: float, is_printed: Callable[[Line], bool]
) -> tuple[Pixels, list[Line], list[Line]]:
    ceiling, across = find_lines(strength, floor, coverage, is_printed)
    upright, down = find_lines(cv2.transpose(strength), floor, coverage, is_printed)
    if not across and not down:
        return strength, [], []
    # Two lines are darker where they cross.
    ceiling = cv2.add(ceiling, cv2.transpose(upright))
    rest = bridged(strength, beyond(strength, ceiling), across + down)
    # Where a line bends it leaves a trace, which is never far from it, nor much darker.
    near = cv2.convertScaleAbs(cv2.dilate(ceiling, square(5)), None, 1.3)
    # On a fine grid, everything is near a line.
    if cv2.countNonZero(above(near, floor)) < 0.8 * near.size:
        rest = reaching(rest, floor, above(minus(strength, near), floor))
    return rest, across, down


def _ends(length: int) -> tuple[slice, slice]:
    return slice(length), slice(-length, None)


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
