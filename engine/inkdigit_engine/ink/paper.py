"""Separates marks from the paper under them, in either polarity."""

import cv2
import numpy as np
from msgspec import Struct

from inkdigit_engine.page import Pixels

# In grey levels. Out-of-focus pencil has about 12; JPEG's ripple on blank paper, up to 5.
_LEAST_CONTRAST = 7


class Marks(Struct, frozen=True, gc=False):
    strength: Pixels
    """How far each pixel is from the paper, towards the ink."""
    peak: float
    noise: float
    """The strength that the paper's grain can reach."""


def marks_on_flat_paper(grey: Pixels) -> Marks | None:
    """Return the marks of a drawing or a clean scan: one whose whole border is one shade."""
    darkest, lightest, _, _ = cv2.minMaxLoc(grey)
    paper = grey.item(0)
    peak = max(paper - darkest, lightest - paper)
    if peak < 4 * _LEAST_CONTRAST or lightest - darkest > 1.15 * peak:
        return None
    if paper - darkest == peak:
        strength: Pixels = cv2.subtract(paper, grey)
    else:
        strength = cv2.subtract(grey, paper) if paper else grey
    mask = above(strength, 0.1 * peak)
    left, top, width, height = cv2.boundingRect(mask)
    rows, columns = grey.shape
    if left == 0 or top == 0 or left + width == columns or top + height == rows:
        return None
    # What fills most of the frame is the paper, and the border is a line around it.
    return Marks(strength, peak, 0) if cv2.countNonZero(mask) < 0.55 * grey.size else None


def marks_on_uneven_paper(grey: Pixels) -> Marks | None:
    """Return the marks under shadows, tints and grain, or None if there is only paper."""
    darkest, lightest, _, _ = cv2.minMaxLoc(grey)
    if lightest - darkest < _LEAST_CONTRAST:
        return None
    if not _ink_is_dark(grey):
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


def above(strength: Pixels, level: float) -> Pixels:
    mask: Pixels = cv2.threshold(strength, level, 255, cv2.THRESH_BINARY)[1]
    return mask


def square(side: int) -> Pixels:
    kernel: Pixels = cv2.getStructuringElement(cv2.MORPH_RECT, (side | 1, side | 1))
    return kernel


def _ink_is_dark(grey: Pixels) -> bool:
    side = max(grey.shape)
    if side >= 24:
        # Strokes are what a median removes. It also rounds the corners of a sheet or a shadow,
        # so differences beside a step in the median don't vote.
        median = cv2.medianBlur(grey, max(11, side // 4) | 1)
        steps = cv2.morphologyEx(median, cv2.MORPH_GRADIENT, square(max(5, side // 6)))
        dark = _vote(cv2.subtract(cv2.subtract(median, grey), steps))
        light = _vote(cv2.subtract(cv2.subtract(grey, median), steps))
        if max(dark, light) > 1.6 * min(dark, light) and not _fills_corners(grey, dark > light):
            return dark > light
    # A fat digit that fills its frame still leaves the corners, and most of the rim, to the paper.
    rim = np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]])
    corners = (grey.item(0, 0) + grey.item(0, -1) + grey.item(-1, 0) + grey.item(-1, -1)) / 4
    mean = cv2.mean(grey)[0]
    return bool((corners - mean) + (rim.mean() - mean) + (np.median(grey) - mean) > 0)


def _vote(excess: Pixels) -> float:
    squares = np.square(excess, dtype=np.float32).ravel()
    return float(squares @ squares)


def _fills_corners(grey: Pixels, dark: bool) -> bool:
    """Return whether ink of this polarity would be the ground around a fat digit."""
    darkest, lightest, _, _ = cv2.minMaxLoc(grey)
    ink, contrast = darkest if dark else lightest, lightest - darkest
    if abs(cv2.mean(grey)[0] - ink) > 0.65 * contrast:
        return False
    # A cell's walls fill the corners too, but only at the very edge.
    inset = min(grey.shape) // 16
    corners = [grey.item(y, x) for y in (inset, -1 - inset) for x in (inset, -1 - inset)]
    if sum(abs(corner - ink) < 0.25 * contrast for corner in corners) < 3:
        return False
    # So does a shadow or a vignette, but that has many shades where a fat digit has two.
    between = cv2.inRange(grey, darkest + 0.3 * contrast, lightest - 0.3 * contrast)
    return cv2.countNonZero(between) < 0.25 * grey.size


def _darkness(grey: Pixels) -> Pixels:
    """Return how much darker each pixel is than the paper that a closing puts in its place."""
    side = max(grey.shape)
    wide = square(side * 3 // 5)
    if side > 24:
        # The smallest closing that covers the pen follows shadows best.
        paper = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, square(max(9, side // 5)))
        thin: Pixels = cv2.subtract(paper, grey)
        if _broad_darkness(paper) < 0.45 * cv2.minMaxLoc(thin)[1]:
            return thin
    thick: Pixels = cv2.morphologyEx(grey, cv2.MORPH_BLACKHAT, wide)
    return thick


def _broad_darkness(paper: Pixels) -> float:
    """Return the contrast of any fat stroke that is still in `paper`."""
    rows, columns = paper.shape
    reach = max(rows, columns) // 4
    # Continuing the edges outwards keeps a vignette or a table from passing for a stroke.
    padded = cv2.copyMakeBorder(paper, reach, reach, reach, reach, cv2.BORDER_REPLICATE)
    broad = cv2.morphologyEx(padded, cv2.MORPH_BLACKHAT, square(2 * reach))
    # A stroke has a sharp edge, and a shadow a soft one.
    edges = cv2.morphologyEx(paper, cv2.MORPH_GRADIENT, square(max(3, reach // 8)))
    inner = broad[reach : reach + rows, reach : reach + columns]
    return cv2.minMaxLoc(cv2.min(inner, cv2.add(edges, edges)))[1]


def _without_grain(darkness: Pixels) -> Marks:
    # A closing rests on the grain's light peaks, so bare paper has a darkness of its own, in
    # proportion to the grain. A third of most images is bare paper, and a tenth of any.
    step = max(darkness.shape) // 40 + 1
    sample = np.sort(darkness[::step, ::step], axis=None, kind="stable")
    grain = min(sample.item(sample.size // 3), 2 * sample.item(sample.size // 10) + 2)
    strength: Pixels = cv2.subtract(darkness, grain)
    return Marks(strength, cv2.minMaxLoc(strength)[1], 1.3 * grain + 1)
