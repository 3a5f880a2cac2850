"""Decides whether the ink is darker or lighter than the paper, favouring neither."""

import cv2
import numpy as np
from cv2.typing import MatLike

from inkdigit_engine.ink.masks import minus, square
from inkdigit_engine.page import Pixels


def ink_is_dark(grey: Pixels) -> bool:
    if (fat := _fat_digit_is_dark(grey)) is not None:
        return fat
    side = max(grey.shape)
    if side >= 24:
        # Strokes are what a median removes. It also rounds the corners of a sheet or a shadow,
        # so differences beside a step in the median don't vote.
        median = cv2.medianBlur(grey, min(255, max(11, side // 4) | 1))
        steps = cv2.morphologyEx(median, cv2.MORPH_GRADIENT, square(max(5, side // 6)))
        darker, lighter = minus(median, grey), minus(grey, median)
        dimmest, lit, _, _ = cv2.minMaxLoc(median)
        if cv2.norm(median, grey, cv2.NORM_INF) < 0.4 * (lit - dimmest):
            # No corner was rounded, and ink this faint would be lost on the slope of a shadow.
            steps = cv2.convertScaleAbs(steps, None, 1 / 8)
        dark, light = _vote(minus(darker, steps)), _vote(minus(lighter, steps))
        if max(dark, light) > 1.6 * min(dark, light) and not _fills_corners(grey, dark > light):
            return dark > light
    # A digit that fills its frame still leaves the corners, and most of the rim, to the paper.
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


def _fat_digit_is_dark(grey: Pixels) -> bool | None:
    """Look for one body that reaches all four edges and cuts the rest into scraps of paper."""
    light = cv2.threshold(grey, 0, 255, cv2.THRESH_OTSU)[1]
    if not 0.15 < cv2.countNonZero(light) / grey.size < 0.85:
        return None
    dark = cv2.bitwise_not(light)
    for is_dark, ink, paper in ((True, dark, light), (False, light, dark)):
        area = cv2.countNonZero(ink)
        _, _, width, height = cv2.boundingRect(ink)
        if area < 0.35 * grey.size or width * height < 0.92 * grey.size:
            continue
        corners = sum(ink.item(y, x) > 0 for y in (0, -1) for x in (0, -1))
        if corners < 2 and _largest_share(ink) > 0.99 and _largest_share(paper) < 0.7:
            # A tilted sheet does the same to a table, but a sheet has no bays.
            outlines = cv2.findContours(ink, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
            outline = max(outlines, key=cv2.contourArea)
            if cv2.contourArea(outline) < 0.92 * cv2.contourArea(cv2.convexHull(outline)):
                return is_dark
    return None


def _largest_share(mask: MatLike) -> float:
    areas = np.bincount(cv2.connectedComponents(mask)[1].ravel())[1:]
    return float(areas.max() / areas.sum())
