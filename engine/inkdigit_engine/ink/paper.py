"""Separates marks from the paper under them, in either polarity."""

import cv2
import numpy as np
from msgspec import Struct

from inkdigit_engine.ink.masks import above, minus, square
from inkdigit_engine.ink.polarity import ink_is_dark
from inkdigit_engine.page import Pixels

# In grey levels. Out-of-focus pencil has about 12; JPEG's ripple on blank paper, up to 5.
_LEAST_CONTRAST = 7
_TILE = 32


class Marks(Struct, frozen=True, gc=False):
    strength: Pixels
    """How far each pixel is from the paper, towards the ink."""
    peak: float
    noise: float
    """The strength that the paper's grain can reach."""


def marks_on_flat_paper(grey: Pixels) -> Marks | None:
    """Return the marks of a drawing or a clean scan: one whose border is one shade."""
    darkest, lightest, _, _ = cv2.minMaxLoc(grey)
    paper: int = grey.item(0)
    peak = max(paper - darkest, lightest - paper)
    if peak < 4 * _LEAST_CONTRAST or lightest - darkest > 1.15 * peak:
        return None
    if paper - darkest == peak:
        strength: Pixels = cv2.bitwise_not(grey) if paper == 255 else minus(paper, grey)
    else:
        strength = minus(grey, paper) if paper else grey
    mask = above(strength, 0.1 * peak)
    inked = cv2.countNonZero(mask)
    # What fills most of the frame is the paper, and the border is a line around it.
    if inked >= 0.55 * grey.size:
        return None
    left, top, width, height = cv2.boundingRect(mask)
    rows, columns = grey.shape
    if left == 0 or top == 0 or left + width == columns or top + height == rows:
        # A small tile is often cropped to its strokes, and has no room for much else.
        on_rim = inked - cv2.countNonZero(mask[1:-1, 1:-1]) if min(rows, columns) > 2 else inked
        if max(rows, columns) > _TILE or width == columns or on_rim > 0.4 * (rows + columns):
            return None
    return Marks(strength, peak, 0)


def marks_on_uneven_paper(grey: Pixels) -> Marks | None:
    """Return the marks under shadows, tints and grain, or None if there is only paper."""
    darkest, lightest, _, _ = cv2.minMaxLoc(grey)
    if lightest - darkest < _LEAST_CONTRAST:
        return None
    if not ink_is_dark(grey):
        grey = cv2.bitwise_not(grey)
    marks = _without_grain(_darkness(grey))
    if marks.noise > 0.22 * marks.peak and min(grey.shape) >= 24:
        # Smoothing costs a stroke less than it costs the grain.
        marks = _without_grain(
            _darkness(cv2.GaussianBlur(grey, (5, 5), max(grey.shape) / 160 + 0.6))
        )
    return marks if stands_out(marks.peak, marks.noise) else None


def stands_out(peak: float, noise: float) -> bool:
    return peak >= max(_LEAST_CONTRAST, 1.6 * noise)


def _darkness(grey: Pixels) -> Pixels:
    """Return how much darker each pixel is than the paper that a closing puts in its place."""
    side = max(grey.shape)
    if side <= 24:
        tiny: Pixels = cv2.morphologyEx(grey, cv2.MORPH_BLACKHAT, square(side * 3 // 5))
        return tiny
    # The smallest closing that covers the pen follows shadows best.
    reach = max(9, side // 5)
    closed = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, square(reach))
    thin = cv2.norm(closed, grey, cv2.NORM_INF)
    if _broad_darkness(closed) >= max(0.45 * thin, 2 * _LEAST_CONTRAST):
        reach = side * 3 // 5
        closed = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, square(reach))

    # A plain closing takes a table or fading light along an edge for ink. With the edges continued
    # outwards it doesn't, but loses a stroke there, so a tight crop gets its strong ones back.
    continued = _closed_beyond_edges(grey, reach)
    darkness: Pixels = cv2.subtract(continued, grey)
    darkest, lightest, _, _ = cv2.minMaxLoc(grey)
    strong = 0.4 * (lightest - darkest)
    _, _, width, height = cv2.boundingRect(above(darkness, strong))
    if width > 0.6 * grey.shape[1] or height > 0.6 * grey.shape[0]:
        strokes = cv2.dilate(above(cv2.subtract(closed, continued), strong), square(reach // 2))
        cv2.copyTo(cv2.subtract(closed, grey), strokes, darkness)
    return darkness


def _closed_beyond_edges(grey: Pixels, side: int) -> Pixels:
    reach = side // 2
    padded = cv2.copyMakeBorder(grey, reach, reach, reach, reach, cv2.BORDER_REPLICATE)
    closed: Pixels = cv2.morphologyEx(padded, cv2.MORPH_CLOSE, square(side))
    return closed[reach:-reach, reach:-reach]


def _broad_darkness(paper: Pixels) -> float:
    """Return the contrast of any fat stroke that is still in `paper`."""
    side = max(paper.shape)
    broad = cv2.subtract(_closed_beyond_edges(paper, side // 2), paper)
    # A stroke has a sharp edge, and a shadow a soft one.
    edges = cv2.morphologyEx(paper, cv2.MORPH_GRADIENT, square(max(3, side // 32)))
    return cv2.minMaxLoc(cv2.min(broad, cv2.add(edges, edges)))[1]


def _without_grain(darkness: Pixels) -> Marks:
    # A closing rests on the grain's light peaks, so bare paper has a darkness of its own, in
    # proportion to the grain. A third of most images is bare paper, and a tenth of any.
    step = max(darkness.shape) // 40 + 1
    sample = np.sort(darkness[::step, ::step], axis=None, kind="stable")
    grain = min(sample.item(sample.size // 3), 2 * sample.item(sample.size // 10) + 2)
    strength: Pixels = minus(darkness, grain)
    return Marks(strength, cv2.minMaxLoc(strength)[1], 1.3 * grain + 1)
