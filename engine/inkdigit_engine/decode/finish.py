"""Makes a page of a raster: reduced, opaque, grey where it has no colour, and upright."""

from collections.abc import Sequence

import cv2
import numpy as np
from cv2.typing import MatLike

from inkdigit_engine.decode.alpha import flatten
from inkdigit_engine.decode.raster import Raster, reduction
from inkdigit_engine.page import Page

# For each EXIF orientation: whether to transpose, and then which way OpenCV should flip.
_TURNS = {
    2: (False, 1),
    3: (False, -1),
    4: (False, 0),
    5: (True, None),
    6: (True, 1),
    7: (True, -1),
    8: (True, 0),
}


def page_of(raster: Raster, max_side: int) -> Page:
    pixels: MatLike = raster.pixels
    rows, columns = pixels.shape[:2]
    width, height = raster.full_size or (columns, rows)
    if rows > max_side or columns > max_side:
        pixels = _reduced(pixels, reduction(max(rows, columns), max_side))
    if pixels.ndim == 3:
        pixels = _grey_or_rgb(pixels)
    if raster.orientation != 1:
        transposed, flip = _TURNS[raster.orientation]
        if transposed:
            pixels, width, height = cv2.transpose(pixels), height, width
        if flip is not None:
            pixels = cv2.flip(pixels, flip)
    return Page(pixels, width, height)


def _reduced(pixels: MatLike, factor: int) -> MatLike:
    if factor == 1:
        return pixels
    if pixels.shape[2:] == (2,):
        grey, alpha = cv2.split(pixels)
        pixels = cv2.merge([grey, grey, grey, alpha])
    if pixels.ndim == 2 or pixels.shape[2] == 3 or pixels[..., -1].min() == 255:
        return _averaged(pixels, factor)
    # The colour of a transparent pixel is arbitrary, and must not leak into the average.
    weighted = _averaged(cv2.cvtColor(pixels, cv2.COLOR_RGBA2mRGBA), factor)
    return cv2.cvtColor(weighted, cv2.COLOR_mRGBA2RGBA)


def _averaged(pixels: MatLike, factor: int) -> MatLike:
    # Area averaging keeps a hairline as a faint stroke; given as a factor, it is also quick.
    fy, fx = (1 / min(factor, side) for side in pixels.shape[:2])
    return cv2.resize(pixels, None, fx=fx, fy=fy, interpolation=cv2.INTER_AREA)


def _grey_or_rgb(pixels: MatLike) -> MatLike:
    if (grey := _as_grey(pixels)) is not None:
        return grey
    if pixels.shape[2] == 3:
        return pixels
    planes = cv2.split(pixels)
    colours, alpha = planes[:-1], planes[-1]
    if len(colours) == 3 and _are_equal(colours):
        colours = colours[:1]
    if cv2.minMaxLoc(alpha)[0] < 255:
        colours = flatten(colours, alpha)
    return colours[0] if len(colours) == 1 or _are_equal(colours) else cv2.merge(colours)


def _as_grey(pixels: MatLike) -> MatLike | None:
    """Return one plane of RGB or RGBA pixels, if all are grey and opaque."""
    # One pixel shows that most photos have colour, and that most canvases are transparent.
    first = pixels[0, 0].tolist()
    if first == [first[0]] * 3:
        grey, back = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB
    elif first == [first[0]] * 3 + [255]:
        # The low byte of each pixel, four times as fast as OpenCV takes a channel.
        words = np.ascontiguousarray(pixels).view("<u4")[..., 0]
        grey, back = words.astype(np.uint8), cv2.COLOR_GRAY2RGBA
    else:
        return None
    return None if cv2.norm(cv2.cvtColor(grey, back), pixels, cv2.NORM_INF) else grey


def _are_equal(planes: Sequence[MatLike]) -> bool:
    red, green, blue = planes
    return not (cv2.norm(red, green, cv2.NORM_INF) or cv2.norm(red, blue, cv2.NORM_INF))
