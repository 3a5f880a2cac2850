"""Pixels as PNG files of a size that can be looked at."""

import io

import cv2
import numpy as np
from PIL import Image

from inkdigit_engine.page import Pixels

SIDE = 384


def fitted(pixels: Pixels, side: int = SIDE) -> Pixels:
    """Return the pixels shrunk to fit `side`, or enlarged into equal squares as far as fits."""
    rows, columns = pixels.shape[:2]
    longest = max(rows, columns)
    if longest <= side:
        return pixels.repeat(side // longest, axis=0).repeat(side // longest, axis=1)
    size = max(1, columns * side // longest), max(1, rows * side // longest)
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)


def in_colour(pixels: Pixels) -> Pixels:
    """Return an RGB copy."""
    return np.dstack([pixels] * 3) if pixels.ndim == 2 else pixels.copy()


def png_of(pixels: Pixels, palette: Pixels | None = None) -> bytes:
    image = Image.fromarray(pixels)
    if palette is not None:
        image.putpalette(palette.tobytes())
    file = io.BytesIO()
    image.save(file, "PNG", compress_level=4)
    return file.getvalue()
