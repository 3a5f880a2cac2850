"""Tells which way up print is, without a model: its letters stand on a line, at uneven heights."""

import cv2
import numpy as np
from numpy.typing import NDArray

from inkdigit_engine.ink.masks import bar
from inkdigit_engine.reading.writing import Writing

_LEAST_LETTERS = 100
# In English print, 0.65 of the letters are level with the next at the foot, and 0.4 at the top.
_LEAST_SHARE = 0.45
_LEAD = 1.2


def turn_of_print(writing: Writing) -> int | None:
    """Return 0 for a page of upright print, 180 for one upside down, and otherwise None."""
    size = writing.size
    boxes = [
        (mark.left, mark.top, mark.right, mark.bottom)
        for mark in writing.marks
        # Scripts that hang from a line join their letters, so long marks don't count.
        if 0.4 * size < max(mark.width, mark.height) < 2 * size
    ]
    if len(boxes) < _LEAST_LETTERS:
        return None
    lefts, tops, rights, bottoms = np.array(boxes).T
    low, high = (_level_pairs(lefts, rights, edges, size) for edges in (bottoms, tops))
    if max(low, high) < max(_LEAST_LETTERS, _LEAST_SHARE * len(boxes), _LEAD * min(low, high)):
        return None
    return 0 if low > high else 180


def _level_pairs(
    starts: NDArray[np.intp], ends: NDArray[np.intp], edges: NDArray[np.intp], size: float
) -> int:
    """Return how many letters have another right after them, whose edge is level with theirs."""
    reach = round(0.2 * size)
    corners = np.zeros((edges.max() + 1, ends.max() + reach + 1), np.uint8)
    corners[edges, starts] = 1
    near = cv2.dilate(corners, bar(3, 2 * reach + 1))
    return int(np.count_nonzero(near[edges, ends + reach - 1]))
