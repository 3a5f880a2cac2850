"""A page as the layout sees it: grey, dark on light, at a convenient size, and level."""

import math
from typing import Self, cast

import cv2
import numpy as np
from cv2.typing import MatLike
from msgspec import Struct
from numpy.typing import NDArray

from inkdigit_engine.ink.colour import to_grey
from inkdigit_engine.ink.masks import square
from inkdigit_engine.ink.polarity import ink_is_dark
from inkdigit_engine.page import Page, Pixels
from inkdigit_engine.result import Box

SMALL_CROP = 128
"""Most images no higher than this are one line."""

_COLOUR_SAMPLE = 400
_POLARITY_SIDE = 1100
_SURROUND = 8
_TURNS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}


class View(Struct, frozen=True):
    grey: MatLike
    to_page: NDArray[np.float64]
    """The 3 x 3 matrix that takes a point of `grey` to the full-size page."""
    page_size: tuple[int, int]

    @classmethod
    def of(cls, page: Page) -> Self:
        rows, columns = page.pixels.shape[:2]
        step = math.isqrt(rows * columns) // _COLOUR_SAMPLE + 1
        grey: MatLike = to_grey(page.pixels, np.ascontiguousarray(page.pixels[::step, ::step]))
        if not _ink_is_dark(grey):
            grey = cv2.bitwise_not(grey)
        to_page = np.diag([page.width / columns, page.height / rows, 1])
        return cls(grey, to_page, (page.width, page.height))

    def turned(self, degrees: int) -> "View":
        """Return the view of the page turned clockwise. This view must not be levelled."""
        if not degrees:
            return self
        grey = cv2.rotate(self.grey, _TURNS[degrees])
        width, height = self.page_size[:: 1 if degrees == 180 else -1]
        to_page = np.diag([width / grey.shape[1], height / grey.shape[0], 1])
        return View(grey, to_page, (width, height))

    def shrunk(self, factor: float) -> "View":
        if factor <= 1:
            return self
        grey = shrunk(self.grey, factor)
        across, down = self.grey.shape[1] / grey.shape[1], self.grey.shape[0] / grey.shape[0]
        return View(grey, self.to_page @ np.diag([across, down, 1]), self.page_size)

    def levelled(self, tilt: float) -> "View":
        """Return the view in which lines that fell by `tilt` radians to the right are level."""
        if not tilt:
            return self
        rows, columns = self.grey.shape
        cos, sin = math.cos(tilt), math.sin(tilt)
        size = (
            round(columns * cos + rows * abs(sin)) + 2 * _SURROUND,
            round(rows * cos + columns * abs(sin)) + 2 * _SURROUND,
        )
        back = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
        back[:2, 2] = (columns / 2, rows / 2) - back[:2, :2] @ size / 2
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        # Black all round is a step, as a table is. Repeating the edge would draw out its marks.
        grey = cv2.warpAffine(self.grey, back[:2], size, flags=flags, borderValue=(0,))
        return View(grey, self.to_page @ back, self.page_size)

    def box(self, left: float, top: float, right: float, bottom: float) -> Box:
        """Return the box on the page that holds this rectangle of the view."""
        (a, b, x), (c, d, y), (e, f, depth) = self.to_page.tolist()
        across, down = (right - left) / 2, (bottom - top) / 2
        x += a * (left + across) + b * (top + down)
        y += c * (left + across) + d * (top + down)
        if e or f or depth != 1:
            # In perspective. So small a rectangle is stretched all over as its middle is.
            depth += e * (left + across) + f * (top + down)
            x, y = x / depth, y / depth
            a, b, c, d = (each / depth for each in (a - e * x, b - f * x, c - e * y, d - f * y))
        across, down = abs(a) * across + abs(b) * down, abs(c) * across + abs(d) * down
        width, height = self.page_size
        x0, y0, x1, y1 = int(x - across), int(y - down), math.ceil(x + across), math.ceil(y + down)
        if 0 <= x0 < x1 <= width and 0 <= y0 < y1 <= height:
            return Box(x0, y0, x1 - x0, y1 - y0)
        x0, y0 = min(max(0, x0), width - 1), min(max(0, y0), height - 1)
        x1, y1 = min(width, x1), min(height, y1)
        return Box(x0, y0, max(1, x1 - x0), max(1, y1 - y0))


def shrunk(grey: MatLike, factor: float) -> MatLike:
    # Area averaging is many times quicker by exact halves than by any other factor.
    while factor >= 2 and min(grey.shape) >= 2:
        grey, factor = (
            cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA),
            factor / 2,
        )
    if factor <= 1:
        return grey
    size = [max(1, round(side / factor)) for side in grey.shape[::-1]]
    return cv2.resize(
        grey, size, interpolation=cv2.INTER_LINEAR if factor < 1.5 else cv2.INTER_AREA
    )


def _ink_is_dark(grey: MatLike) -> bool:
    """Strokes are what a median removes, at the size at which they are a pixel or two wide."""
    if grey.shape[0] <= SMALL_CROP and _has_dark_tail(grey):
        return True
    while max(grey.shape) > _POLARITY_SIDE and min(grey.shape) > 64:
        grey = shrunk(grey, 2)
    dark = light = detail = 0.0
    weight, small = 1, grey
    while True:
        median = cv2.medianBlur(small, 5)
        # A median also rounds the corners of a sheet, so what is beside a step doesn't vote.
        steps = cv2.morphologyEx(median, cv2.MORPH_GRADIENT, square(5))
        dark += weight * cv2.norm(cv2.subtract(median, cv2.add(small, steps)), cv2.NORM_L2SQR)
        light += weight * cv2.norm(cv2.subtract(small, cv2.add(median, steps)), cv2.NORM_L2SQR)
        detail += weight * cv2.norm(small, median, cv2.NORM_L2SQR)
        if min(small.shape) < 24:
            break
        small, weight = shrunk(small, 2), 2 * weight
    if max(dark, light) > (0.03 if min(grey.shape) > SMALL_CROP else 0.15) * detail:
        # Most writing is dark, so a draw goes that way.
        return 1.15 * dark >= light
    # There are few thin strokes, as in a picture of one character.
    return ink_is_dark(cast(Pixels, shrunk(grey, max(grey.shape) / 200)))


def _has_dark_tail(grey: MatLike) -> bool:
    """Return whether the darkest pixels are much further from the usual shade than the lightest."""
    shades = np.sort(grey[::2, ::3], axis=None, kind="stable")
    dark, usual, light = (shades.item(shades.size * share // 100) for share in (2, 50, 99))
    return bool(usual - dark > 1.5 * (light - usual) + 10)
