"""Tells a shadow from a fat stroke, and keeps it out of the ink that it falls on."""

import cv2

from inkdigit_engine.ink.masks import above, minus, square
from inkdigit_engine.page import Pixels

# More would turn the grain of a dark table into strokes.
_MOST_GAIN = 2


def fine_pen(darkness: Pixels) -> float | None:
    """Return the width of the longest mark, if that is a stroke: far longer than it is wide."""
    mask = above(darkness, 0.35 * cv2.minMaxLoc(darkness)[1])
    outlines = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    if not outlines:
        return None
    left, top, width, height = cv2.boundingRect(max(outlines, key=len))
    mark = mask[top : top + height, left : left + width]
    length = sum(map(len, cv2.findContours(mark, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0])) / 2 + 2
    pen = cv2.countNonZero(mark) / length
    return pen if length > 7 * pen else None


def is_shadow(paper: Pixels) -> bool:
    """Return whether the dark part of the paper is one wide lump that comes in from the frame."""
    dark = cv2.threshold(paper, 0, 255, cv2.THRESH_OTSU | cv2.THRESH_BINARY_INV)[1]
    outlines = cv2.findContours(dark, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    lump = max(outlines, key=cv2.contourArea)
    left, top, width, height = cv2.boundingRect(lump)
    rows, columns = paper.shape
    if left > 0 and top > 0 and left + width < columns and top + height < rows:
        return False
    solid = cv2.countNonZero(dark) > 0.93 * cv2.contourArea(cv2.convexHull(lump))
    could_be_1 = height > 1.8 * width or height == rows
    return solid and (not could_be_1 or (left == 0) != (left + width == columns))


def followed_closely(grey: Pixels, paper: Pixels, reach: int, pen: float | None) -> Pixels:
    """Return the paper with the corners of shadows, which a closing of that reach cut off."""
    shade = cv2.erode(paper, square(3 * reach // 2))
    if not pen and minus(shade, grey).max() < 0.25 * minus(paper, grey).max():
        # There is no stroke, and nothing darker than the shadow beside it.
        return cv2.min(paper, cv2.max(grey, shade))
    narrow = round(2 * pen + 2) if pen else reach
    if narrow >= reach:
        return paper
    finer = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, square(narrow))
    closer: Pixels = cv2.min(paper, cv2.max(finer, shade))
    return closer


def evenly_lit(darkness: Pixels, paper: Pixels) -> Pixels:
    """Return the darkness as it would be in full light: a shadow scales ink and paper alike."""
    lit = cv2.minMaxLoc(paper)[1]
    even: Pixels = cv2.divide(darkness, cv2.max(paper, int(lit / _MOST_GAIN)), scale=lit)
    return even
