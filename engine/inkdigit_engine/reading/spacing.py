"""Groups a row's marks into glyphs, and its glyphs into numbers."""

import math
from bisect import bisect
from collections.abc import Sequence
from itertools import pairwise
from statistics import median

from inkdigit_engine.reading.dirt import CLEAR
from inkdigit_engine.reading.marks import LEAST_HEIGHT, Mark, is_character, joined, typical_height

# In character heights. Hands leave up to about 0.7 inside a number, between thousands.
_LEAST_SPACE = 0.75
_WIDEST_EVEN_GAP = 5.0
_WIDEST_GAP_IF_CLOSE_SET = 1.7
_WIDEST_COMB_CELL = 2.3


def glyphs_of(row: Sequence[Mark], size: float) -> list[Mark]:
    """Join the marks that are pieces of one character. Characters that touch stay one glyph."""
    glyphs: list[Mark] = []
    for mark in row:
        glyphs.append(mark)
        while len(glyphs) > 1 and _one_character(glyphs[-2], glyphs[-1], size):
            glyphs[-2:] = [joined(glyphs[-2:])]
    return glyphs


def mended(marks: list[Mark], size: float) -> list[Mark]:
    """Join the pieces of each character that a dry pen left with no piece large enough to count."""
    small = [m for m in marks if m.peak > 0.7 * CLEAR * m.noise and not is_character(m, size)]
    stacks: list[list[Mark]] = []
    open_: list[list[Mark]] = []
    for mark in sorted(small, key=lambda mark: mark.top):
        open_ = [stack for stack in open_ if mark.top - stack[-1].bottom < 0.17 * size]
        if home := next((stack for stack in open_ if stack[-1].gap(mark) <= 0), None):
            home.append(mark)
        else:
            stacks.append([mark])
            open_.append(stacks[-1])
    whole = [stack for stack in stacks if 0.7 * size < stack[-1].bottom - stack[0].top < 1.3 * size]
    pieces = {mark.labels for stack in whole for mark in stack}
    return [mark for mark in marks if mark.labels not in pieces] + list(map(joined, whole))


def split_sizes(row: list[Mark]) -> list[list[Mark]]:
    """Split a row where its writing changes size, as between a printed label and its answer."""
    runs = [[row[0]]]
    for mark in row[1:]:
        recent = runs[-1][-3:]
        height = max(mark.height, *(other.height for other in recent))
        if min(map(mark.gap, recent)) > 0.5 * height:
            runs.append([])
        runs[-1].append(mark)
    parts = [runs[:1]]
    for run in runs[1:]:
        before = parts[-1][-3:]
        smaller = [at for at, other in enumerate(before) if _is_smaller_text(other, run)]
        if smaller:
            # The answer began right after the label, though only this digit is tall enough.
            end = len(parts[-1]) - len(before) + smaller[-1] + 1
            parts[-1:] = parts[-1][:end], parts[-1][end:]
        elif _is_smaller_text(run, before[-1]):
            parts.append([])
        parts[-1].append(run)
    return [[mark for run in part for mark in run] for part in parts]


def _is_smaller_text(run: list[Mark], other: list[Mark]) -> bool:
    height = typical_height(run)
    letters = sum(max(1, mark.width // height) for mark in run if mark.height > 0.6 * height)
    return letters >= 3 and LEAST_HEIGHT <= height < typical_height(other) / 1.9


def widest_gap(rows: list[list[Mark]], size: float) -> float:
    """Return the widest gap inside a number. Where most are close-set, lone digits are numbers."""
    if len(rows) < 2:
        return _WIDEST_EVEN_GAP
    gaps = [
        before.gap(after)
        for row in rows
        for before, after in pairwise(mark for mark in row if mark.height > 0.7 * size)
    ]
    close = sum(gap < 0.5 * size for gap in gaps)
    return _WIDEST_GAP_IF_CLOSE_SET if 3 * close > len(gaps) else _WIDEST_EVEN_GAP


def split_numbers(
    glyphs: list[Mark], walls: Sequence[float], size: float, widest: float
) -> list[list[Mark]]:
    """Split at the walls of a table's cells, and at gaps clearly wider than the others."""
    cells = [bisect(walls, glyph.x) for glyph in glyphs]
    spaces = _spaces(glyphs, size, widest)
    if walled := [
        glyph for glyph, cell in zip(glyphs, cells, strict=True) if 0 < cell < len(walls)
    ]:
        # The label before a comb is smaller than what is written in it.
        size = max(size, height_of(walled, size))
    pitch = _pitch(walls, size)
    if pitch < _WIDEST_COMB_CELL * size:
        # In a comb only an empty cell is a space. Writing on squared paper may ignore the squares.
        straddling = sum(
            bisect(walls, glyph.left + 2) < bisect(walls, glyph.right - 2) for glyph in glyphs
        )
        shared = len(cells) - len(set(cells))
        if pitch > 1.5 * size and 6 * straddling < len(glyphs) and _has_pair(glyphs, cells, size):
            spaces = {at for at in range(1, len(glyphs)) if cells[at - 1] != cells[at]}
        elif 6 * (straddling + shared) < len(glyphs):
            spaces = {
                at
                for at, (before, after) in enumerate(pairwise(glyphs), 1)
                if (at in spaces and not walls[0] < after.left < walls[-1])
                or before.gap(after) > max(1.15 * pitch, _LEAST_SPACE * size)
            }
    else:
        gaps = [before.gap(after) for before, after in pairwise(glyphs)]
        least = min(0.6 * size, 1.2 * median(gaps or [0]))
        spaces |= {
            at for at, gap in enumerate(gaps, 1) if cells[at - 1] != cells[at] and gap > least
        }
    bounds = [0, *sorted(spaces), len(glyphs)]
    return [glyphs[start:end] for start, end in pairwise(bounds)]


def is_walled(before: Mark, after: Mark, walls: Sequence[float], size: float) -> bool:
    """Return whether two glyphs are in different cells of a table, as against those of a comb."""
    return bisect(walls, before.x) != bisect(walls, after.x) and _pitch(walls, size) > 1.8 * size


def _pitch(walls: Sequence[float], size: float) -> float:
    widths = [after - before for before, after in pairwise(walls) if after - before > 0.5 * size]
    return median(widths) if widths else math.inf


def _has_pair(glyphs: list[Mark], cells: list[int], size: float) -> bool:
    """Return whether a cell holds two characters, as a narrow table's may and a comb's doesn't."""
    tall = [cell for cell, glyph in zip(cells, glyphs, strict=True) if glyph.height > 0.75 * size]
    return len(set(tall)) < len(tall)


def _one_character(one: Mark, other: Mark, size: float) -> bool:
    shared = -one.gap(other)
    small, large = sorted((one, other), key=lambda mark: mark.height)
    if is_character(small, size):
        whole = max(one.right, other.right) - min(one.left, other.left)
        return shared > 0.6 * min(one.width, other.width) or (
            shared > -0.06 * size and whole < 0.95 * size and small.height < 0.7 * size
        )
    if small.y > large.bottom - 0.25 * large.height and is_character(large, size):
        # A point or a comma may lie under the overhang of a slanting digit.
        return shared >= small.width and abs(small.x - large.x) < 0.25 * large.width
    return shared > -0.08 * size and (shared > 0 or small.y < large.top + 0.3 * large.height)


def _spaces(glyphs: list[Mark], size: float, widest: float) -> set[int]:
    """Return the indices of the glyphs that have a space before them."""
    characters = [at for at, glyph in enumerate(glyphs) if is_character(glyph, size)]
    gaps: dict[int, float] = {}
    for first, last in pairwise(characters):
        # Signs fill a gap, and a 1 leaves more room around it than it means to.
        split = max(range(first + 1, last + 1), key=lambda at: glyphs[at - 1].gap(glyphs[at]))
        pair = glyphs[first], glyphs[last]
        height = min(max(size, *(glyph.height for glyph in pair)), 1.15 * size)
        slack = sum(max(0, 0.45 * size - glyph.width) for glyph in pair) / 2
        gaps[split] = max(0, glyphs[split - 1].gap(glyphs[split]) - slack) / height
    if not gaps:
        return set()
    touching = sum(max(0, int(glyphs[at].width / size - 0.5)) for at in characters)
    least = min(widest, _least_space(sorted([*gaps.values(), *[0.0] * touching])))
    return {at for at, gap in gaps.items() if gap >= least}


def _least_space(gaps: list[float]) -> float:
    usual = median(gaps[: len(gaps) - 1] or gaps)
    least = max(_LEAST_SPACE + 0.1, 2.1 * usual + 0.45)
    # Short numbers have as many spaces as gaps, so look for a jump between the two kinds.
    for count, (narrow, wide) in enumerate(pairwise(gaps), 1):
        if 4 * count >= len(gaps) and narrow < 0.6 and wide >= max(_LEAST_SPACE, 2 * narrow + 0.3):
            return min(least, wide)
    return least


def height_of(marks: Sequence[Mark], size: float) -> float:
    """Return the height of the characters among `marks`, or `size` if they are too few to tell."""
    own = typical_height(list(marks))
    return own if len(marks) > 2 or own > size else (own + size) / 2
