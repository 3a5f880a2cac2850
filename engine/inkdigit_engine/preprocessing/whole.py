"""`resize` and `threshold`, version 1: the whole image, for models that want no ink-finding.

Each also comes as `...-light-on-dark`, which first takes the negative of an image whose border is
lighter than the image as a whole.
"""

import cv2
import numpy as np

from inkdigit_engine.model_file import Input
from inkdigit_engine.page import Page, Pixels
from inkdigit_engine.result import Box

_THRESHOLD = 128
_FILL = 20 / 28


def resized_tile(page: Page, wanted: Input, light_on_dark: bool) -> tuple[Pixels, Box] | None:
    """Return the image stretched to the tile's size, or None if it is one flat grey."""
    pixels = _grey(page) if wanted.channels == 1 else page.pixels
    if pixels.min() == pixels.max():
        return None
    tile = _resized(pixels, wanted.width, wanted.height)
    if light_on_dark and _is_dark_on_light(tile):
        tile = 255 - tile
    if wanted.channels == 3 and tile.ndim == 2:
        tile = np.dstack([tile] * 3)
    return tile, Box(0, 0, page.width, page.height)


def thresholded_tile(page: Page, wanted: Input, light_on_dark: bool) -> tuple[Pixels, Box] | None:
    """Return the image in black and white, fitted and padded, or None if it is all one of them."""
    white = cv2.threshold(_grey(page), _THRESHOLD, 255, cv2.THRESH_BINARY)[1]
    if white.min() == white.max():
        return None
    if light_on_dark and _is_dark_on_light(white):
        white = 255 - white
    rows, columns = white.shape
    scale = _FILL * min(wanted.width / columns, wanted.height / rows)
    across, down = max(1, round(columns * scale)), max(1, round(rows * scale))
    tile = np.zeros((wanted.height, wanted.width), np.uint8)
    left, top = (wanted.width - across) // 2, (wanted.height - down) // 2
    tile[top : top + down, left : left + across] = _resized(white, across, down)
    return tile, Box(0, 0, page.width, page.height)


def _grey(page: Page) -> Pixels:
    pixels = page.pixels
    return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)


def _resized(pixels: Pixels, width: int, height: int) -> Pixels:
    shrinks = pixels.shape[0] > height or pixels.shape[1] > width
    interpolation = cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR
    return cv2.resize(pixels, (width, height), interpolation=interpolation)


def _is_dark_on_light(pixels: Pixels) -> bool:
    border = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    return bool(np.median(border) > pixels.mean())
