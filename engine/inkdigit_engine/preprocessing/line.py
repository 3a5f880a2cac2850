"""`line`, version 1: a line of writing at a fixed height, for a sequence model.

Patterns and rules are left in: at this size the network tells them from strokes better than a
threshold does.
"""

import cv2
import numpy as np

from inkdigit_engine.ink.masks import minus
from inkdigit_engine.page import Pixels

HEIGHT = 32
FRAME = 4
"""The columns of a tile for each frame of the network's output."""
MARGIN = 4
"""The empty columns that a tile starts with."""

_PAPER_KERNEL = np.ones((13, 13), np.uint8)


def line_tile(strip: Pixels) -> Pixels:
    """Return a grey, dark-on-light line as a light-on-dark tile, a whole number of frames wide."""
    rows, columns = strip.shape
    width = max(1, round(columns * HEIGHT / rows))
    interpolation = cv2.INTER_AREA if rows > HEIGHT else cv2.INTER_LINEAR
    fitted = cv2.resize(strip, (width, HEIGHT), interpolation=interpolation)
    darkness = cv2.morphologyEx(fitted, cv2.MORPH_BLACKHAT, _PAPER_KERNEL)
    levels = np.sort(darkness, axis=None, kind="stable")
    # The pen's level is taken from a count of pixels, not a share, so that gaps don't lower it.
    paper, pen = levels.item(levels.size * 2 // 5), levels.item(-min(levels.size, 24 + width // 8))
    ink = cv2.convertScaleAbs(minus(darkness, int(paper)), alpha=230 / max(pen - paper, 8))
    right = MARGIN + -width % FRAME
    tile: Pixels = cv2.copyMakeBorder(ink, 0, 0, MARGIN, right, cv2.BORDER_CONSTANT, value=(0,))
    return tile


def column_of(frame: float, strip_height: int) -> float:
    """Return the column of the strip that the middle of an output frame looks at."""
    return ((frame + 0.5) * FRAME - MARGIN) * strip_height / HEIGHT
