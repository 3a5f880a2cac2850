"""`binary`, version 1: a tile's own pixels, cut at half strength, with nothing moved or mended.

It is for models that measure in pixels. An image that is no tile has its ink found and scaled, and
keeps its grey levels, by which a model can tell that the pixels are not the original ones.
"""

import cv2
import numpy as np

from inkdigit_engine.model_file import Input
from inkdigit_engine.page import Page, Pixels
from inkdigit_engine.preprocessing.ink import ink_tile
from inkdigit_engine.result import Box


def binary_tile(page: Page, wanted: Input) -> tuple[Pixels, Box] | None:
    own = _own_tile(page.pixels, wanted)
    if own is not None:
        tile = _light_on_dark(binarise(own))
        left, top, width, height = cv2.boundingRect(tile)
        if width:
            step = page.width // wanted.width
            return tile, Box(left * step, top * step, width * step, height * step)
    return ink_tile(page, wanted)


def _own_tile(pixels: Pixels, wanted: Input) -> Pixels | None:
    """Return the grey tile that the image is, or is an enlargement of by whole pixels."""
    step = pixels.shape[0] // wanted.height
    if pixels.shape[:2] != (step * wanted.height, step * wanted.width):
        return None
    tile = np.ascontiguousarray(pixels[::step, ::step])
    if step > 1 and not np.array_equal(tile.repeat(step, axis=0).repeat(step, axis=1), pixels):
        return None
    return tile if tile.ndim == 2 else np.asarray(cv2.cvtColor(tile, cv2.COLOR_RGB2GRAY))


def binarise(grey: Pixels) -> Pixels:
    # Between 127 and 128, so that a negative is cut into exactly the opposite pixels.
    return np.multiply(grey >= 128, 255, dtype=np.uint8)


def _light_on_dark(tile: Pixels) -> Pixels:
    # Paper is most of the border. One corner counts twice, so that the vote can't be tied.
    votes = np.concatenate([tile[0], tile[-1], tile[1:-1, 0], tile[1:-1, -1], tile[0, :1]])
    return 255 - tile if 2 * np.count_nonzero(votes) > len(votes) else tile
