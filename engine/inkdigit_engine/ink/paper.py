"""Separates marks from the paper under them, in either polarity."""

import cv2
import numpy as np
from msgspec import Struct

from inkdigit_engine.ink.masks import Rect, above, minus, square
from inkdigit_engine.ink.polarity import ink_is_dark
from inkdigit_engine.ink.shadows import evenly_lit, fine_pen, followed_closely, is_shadow
from inkdigit_engine.page import Pixels

# In grey levels. Out-of-focus pencil has about 12; JPEG's ripple on blank paper, up to 5.
_LEAST_CONTRAST = 7
TILE = 32
"""The side up to which an image has room for a character and little else."""
# Of the frame. Beside a stroke this fine, whatever is a fifth of the frame wide is not the pen's.
_FINE_PEN = 0.08
# Of the depth of a shadow. Anything fainter is the shadow's own unevenness.
_FAINTEST_IN_SHADOW = 0.1


class Marks(Struct, frozen=True, gc=False):
    strength: Pixels
    """How far each pixel is from the paper, towards the ink."""
    peak: float
    noise: float
    """The strength that the paper's grain can reach."""

    def window(self, rect: Rect) -> Pixels:
        left, top, width, height = rect
        return self.strength[top : top + height, left : left + width]

    def only(self, rect: Rect, rest: Pixels) -> "Marks":
        """Return a page with nothing but `rest`, at `rect`."""
        marks = Marks(np.zeros_like(self.strength), cv2.minMaxLoc(rest)[1], self.noise)
        marks.window(rect)[:] = rest
        return marks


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
        if max(rows, columns) > TILE or width == columns or on_rim > 0.4 * (rows + columns):
            return None
    return Marks(strength, peak, 0)


def marks_on_uneven_paper(grey: Pixels) -> Marks | None:
    """Return the marks under shadows, tints and grain, or None if there is only paper."""
    darkest, lightest, _, _ = cv2.minMaxLoc(grey)
    if lightest - darkest < _LEAST_CONTRAST:
        return None
    if not ink_is_dark(grey):
        grey = cv2.bitwise_not(grey)
    paper, shaded = _paper_under(grey)
    marks = _without_grain(minus(paper, grey))
    if marks.noise > 0.22 * marks.peak and min(grey.shape) >= 24:
        # Smoothing costs a stroke less than it costs the grain.
        grey = cv2.GaussianBlur(grey, (5, 5), max(grey.shape) / 160 + 0.6)
        paper, shaded = _paper_under(grey)
        marks = _without_grain(minus(paper, grey))
    if not stands_out(marks.peak, marks.noise):
        return None
    if not shaded:
        return marks
    dimmest, lit, _, _ = cv2.minMaxLoc(paper)
    if marks.peak < _FAINTEST_IN_SHADOW * (lit - dimmest):
        return None
    # Some of the grain goes first, or the shadow's would grow as strong as a faint stroke.
    even = evenly_lit(minus(marks.strength, int(0.4 * marks.noise)), paper)
    return Marks(even, cv2.minMaxLoc(even)[1], 0.7 * marks.noise)


def stands_out(peak: float, noise: float) -> bool:
    return peak >= max(_LEAST_CONTRAST, 1.6 * noise)


def _paper_under(grey: Pixels) -> tuple[Pixels, bool]:
    """Return the paper that a closing puts in place of the strokes, and whether it is in shadow."""
    side = max(grey.shape)
    if side <= 24:
        return cv2.morphologyEx(grey, cv2.MORPH_CLOSE, square(side * 3 // 5)), False
    # The smallest closing that covers the pen follows shadows best.
    reach = max(9, side // 5)
    closed = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, square(reach))
    thin = cv2.norm(closed, grey, cv2.NORM_INF)
    dimmest, lit, _, _ = cv2.minMaxLoc(closed)
    shaded = lit - dimmest > max(0.25 * thin, 2 * _LEAST_CONTRAST)
    pen = fine_pen(minus(closed, grey)) if shaded else None
    darkest, lightest, _, _ = cv2.minMaxLoc(grey)
    # Ink in a shadow is darker than the shadow; the thin part of a fat stroke is no darker.
    finer = pen and pen < _FINE_PEN * side and dimmest - darkest > 0.12 * (lightest - darkest)
    if (
        shaded
        and not finer
        and _broad_darkness(closed) >= max(0.45 * thin, 2 * _LEAST_CONTRAST)
        and not is_shadow(closed)
    ):
        reach, shaded = side * 3 // 5, False
        closed = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, square(reach))

    # A plain closing takes a table or fading light along an edge for ink. With the edges continued
    # outwards it doesn't, but loses a stroke there, so a tight crop gets its strong ones back.
    continued = _closed_beyond_edges(grey, reach)
    strong = 0.4 * (lightest - darkest)
    _, _, width, height = cv2.boundingRect(above(minus(continued, grey), strong))
    paper = continued
    if width > 0.6 * grey.shape[1] or height > 0.6 * grey.shape[0]:
        strokes = cv2.dilate(above(minus(closed, continued), strong), square(reach // 2))
        cv2.copyTo(closed, strokes, paper)
    return followed_closely(grey, paper, reach, pen) if shaded else paper, shaded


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
