"""Chooses what lies behind an image's transparent parts.

Transparency comes in two kinds. Strokes on nothing need a backdrop that contrasts with them. A
sheet with transparent margins needs more of its own paper, or its outline would read as ink.
"""

from collections.abc import Sequence

import cv2
import numpy as np
from cv2.typing import MatLike

# The share of its convex hull that a sheet fills, torn edges and punched holes allowed for.
# The fattest 8 fills about 0.85.
_SHEET_SOLIDITY = 0.9
# Grey levels between paper and the faintest pencil; a pen's own colour varies by less.
_MARK_CONTRAST = 20
# A plain 1 is as solid as a sheet, but slender, and small in its frame.
_SLENDER = 2.5
_SMALL_SHARE = 0.2
_BLANK_SHEET_SHARE = 0.4
# Drawing apps erase with broad white strokes, so a little dark ink outvotes much light.
_DARK_SHARE = 0.1
# Paper is estimated on a grid this fine, by a median wide enough to pass over strokes.
_PAPER_GRID, _PAPER_WINDOW = 48, 15


def flatten(planes: Sequence[MatLike], alpha: MatLike) -> list[MatLike]:
    """Return one grey or three colour planes as they look on a fitting backdrop."""
    solid = _above(alpha, 0.5)
    area = cv2.countNonZero(solid)
    if area and _is_sheet(planes, solid, area):
        # A drop shadow is not part of the sheet.
        return _with_more_paper(planes, _above(alpha, 0.9))
    strokes = [cv2.multiply(plane, alpha, scale=1 / 255) for plane in planes]
    if _is_light(planes, solid, area):
        return strokes
    clear = cv2.bitwise_not(alpha)
    return [cv2.add(plane, clear) for plane in strokes]


def _above(alpha: MatLike, share_of_peak: float) -> MatLike:
    peak = cv2.minMaxLoc(alpha)[1]
    return cv2.threshold(alpha, peak * share_of_peak, 255, cv2.THRESH_BINARY)[1]


def _is_light(planes: Sequence[MatLike], solid: MatLike, area: int) -> bool:
    grey = planes[0] if len(planes) == 1 else cv2.cvtColor(cv2.merge(planes), cv2.COLOR_RGB2GRAY)
    _, dark = cv2.threshold(grey, 127, 255, cv2.THRESH_BINARY_INV)
    return cv2.countNonZero(cv2.bitwise_and(dark, solid)) < _DARK_SHARE * area


def _is_sheet(planes: Sequence[MatLike], solid: MatLike, area: int) -> bool:
    share = area / solid.size
    if share < _BLANK_SHEET_SHARE and not _is_marked(planes, solid):
        return False
    outlines, _ = cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    corners = cv2.convexHull(np.concatenate(outlines))
    hull = cv2.fillConvexPoly(np.zeros_like(solid), corners, 255)
    if area < _SHEET_SOLIDITY * cv2.countNonZero(hull):
        return False
    short, long = sorted(cv2.minAreaRect(corners)[1])
    slender = long > _SLENDER * short
    # The rim is left out, as a cut-out keeps a fringe of its old background.
    if _is_marked(planes, _inner(solid)):
        return not slender or share >= _SMALL_SHARE
    # In one flat colour it is a blank sheet, unless the holes in it are the writing.
    has_holes = cv2.countNonZero(cv2.subtract(_inner(_inner(hull)), solid)) > 0
    return share >= _BLANK_SHEET_SHARE and not slender and not has_holes


def _is_marked(planes: Sequence[MatLike], mask: MatLike) -> bool:
    for plane in planes:
        low, high, _, _ = cv2.minMaxLoc(plane, mask)
        if high - low >= _MARK_CONTRAST:
            return True
    return False


def _inner(mask: MatLike) -> MatLike:
    return cv2.erode(mask, np.ones((3, 3), np.uint8))


def _with_more_paper(planes: Sequence[MatLike], solid: MatLike) -> list[MatLike]:
    """Return the sheet with its paper, shading and all, carried out to the edges of the frame."""
    inner = _inner(solid)
    known = inner if inner.any() else solid
    # Each known pixel is labelled in reading order, and every other takes its nearest one's label.
    _, nearest = cv2.distanceTransformWithLabels(
        cv2.bitwise_not(known), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    labels = cv2.resize(nearest, (_PAPER_GRID, _PAPER_GRID), interpolation=cv2.INTER_NEAREST)
    grid = labels.astype(np.intp) - 1
    papers = (cv2.medianBlur(plane[known > 0][grid], _PAPER_WINDOW) for plane in planes)
    return [
        cv2.copyTo(plane, known, cv2.resize(paper, solid.shape[::-1]))
        for plane, paper in zip(planes, papers, strict=True)
    ]
