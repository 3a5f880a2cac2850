"""Finds a sheet of paper, a card or a sticky note that lies on something else."""

from collections.abc import Sequence

import cv2
import numpy as np
from cv2.typing import MatLike

from inkdigit_engine.ink.masks import Rect, square
from inkdigit_engine.page import Pixels


def find_sheet(grey: Pixels) -> MatLike | None:
    """Return the outline of a plain four-sided patch, lighter or darker than all around it."""
    rows, columns = grey.shape
    if min(rows, columns) < 64:
        return None
    light = cv2.threshold(grey, 0, 255, cv2.THRESH_OTSU)[1]
    for mask in (light, cv2.bitwise_not(light)):
        outline = None if _runs_all_round(mask) else _largest_patch(mask)
        if outline is not None and _is_sheet(outline, mask, dark=mask is not light):
            return cv2.convexHull(outline)
    return None


def cut_out(pixels: Pixels, outline: MatLike) -> tuple[Pixels, Rect]:
    """Return the sheet's rectangle, with the table in its corners painted the sheet's colour."""
    left, top, width, height = cv2.boundingRect(outline)
    crop = pixels[top : top + height, left : left + width]
    height, width = crop.shape[:2]
    inside = cv2.fillConvexPoly(np.zeros((height, width), np.uint8), outline - (left, top), (255,))
    # The sheet's own edge has a shadow or a curl.
    rim = square(4 + min(width, height) // 16)
    inside = cv2.erode(inside, rim, borderType=cv2.BORDER_CONSTANT, borderValue=(0,))
    sheet = np.empty_like(crop)
    sheet[:] = np.median(crop[::4, ::4][inside[::4, ::4] > 0], axis=0)
    cv2.copyTo(crop, inside, sheet)
    return sheet, (left, top, width, height)


def is_the_sheet(rect: Rect, sheet: Sequence[int]) -> bool:
    """Return whether what was taken for writing is just the empty sheet."""
    return max(abs(a - b) for a, b in zip(rect, sheet, strict=True)) < 0.2 * min(sheet[2:])


def _runs_all_round(mask: MatLike) -> bool:
    inner = mask[2:-2, 2:-2]
    return cv2.countNonZero(mask) - cv2.countNonZero(inner) == mask.size - inner.size


def _largest_patch(mask: MatLike) -> MatLike | None:
    left, top, width, height = cv2.boundingRect(mask)
    x, y = corner = max(0, left - 1), max(0, top - 1)
    around = mask[y : top + height + 1, x : left + width + 1]
    # The opening clears strokes and wood grain, and leaves only what has some area.
    patches = cv2.morphologyEx(around, cv2.MORPH_OPEN, square(3))
    found = cv2.findContours(patches, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE, offset=corner)
    return max(found[0], key=cv2.contourArea, default=None)


def _is_sheet(outline: MatLike, mask: MatLike, dark: bool) -> bool:
    rows, columns = mask.shape
    left, top, width, height = cv2.boundingRect(outline)
    sides = (left == 0) + (top == 0) + (left + width == columns) + (top + height == rows)
    area = cv2.contourArea(outline)
    # The cheapest sign of a stroke: even turned by 45 degrees, a sheet fills more of its bounds.
    if area < 0.3 * width * height:
        return False
    _, (across, down), _ = cv2.minAreaRect(outline)
    if sides > 2 or min(across, down) < max(20, max(across, down) / 3):
        return False
    # A dark patch that runs out of the frame is a shadow, and one with round corners a fat 8.
    if dark and (sides or area < 0.9 * across * down):
        return False
    # A disc fills 0.79 of its rectangle, and a sheet in perspective about 0.85.
    if area < max(0.82 * across * down, 0.93 * cv2.contourArea(cv2.convexHull(outline))):
        return False
    # Beside a tightly cropped stroke, or in a grid's cell, paper is four-sided too.
    if sides == 2 and (width < columns or height < rows) and area < 0.3 * mask.size:
        return False
    plain = cv2.countNonZero(mask[top : top + height, left : left + width])
    elsewhere = cv2.countNonZero(mask) - area
    return plain > 0.8 * area and elsewhere < 0.25 * min(area, mask.size - area)
