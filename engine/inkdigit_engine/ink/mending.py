"""Joins up the strokes of a dry pen or a soft pencil."""

from functools import lru_cache

import cv2
import numpy as np

from inkdigit_engine.ink.masks import above
from inkdigit_engine.page import Pixels

# Of the ink's longer side. Twice this mends more, but fills real digits' small loops.
_REACH = 0.05


def mended(ink: Pixels) -> Pixels:
    """Return the ink closed if it is in pieces. Closing whole ink only fills its loops."""
    return closed(ink, round(_REACH * max(ink.shape))) if count_pieces(ink) > 1 else ink


def count_pieces(ink: Pixels) -> int:
    return cv2.connectedComponents(above(ink, cv2.minMaxLoc(ink)[1] // 4))[0] - 1


def closed(ink: Pixels, radius: int) -> Pixels:
    """Return light ink closed with a disk, as if on endless paper, so that none is removed."""
    padded = cv2.copyMakeBorder(
        ink, radius, radius, radius, radius, cv2.BORDER_CONSTANT, value=(0,)
    )
    whole = cv2.morphologyEx(padded, cv2.MORPH_CLOSE, _disk(radius))
    return np.asarray(whole[radius : radius + ink.shape[0], radius : radius + ink.shape[1]])


@lru_cache(32)
def _disk(radius: int) -> Pixels:
    rows, columns = np.ogrid[-radius : radius + 1, -radius : radius + 1]
    disk: Pixels = (rows**2 + columns**2 <= radius**2).astype(np.uint8)
    return disk
