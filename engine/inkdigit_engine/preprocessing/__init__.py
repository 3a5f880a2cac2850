"""The ways that a page becomes a network's input. A model's file names the one that it needs.

A released name and version never changes what it does with the ink: stored models depend on it.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from inkdigit_engine.errors import ModelFileError
from inkdigit_engine.model_file import Input
from inkdigit_engine.page import Page, Pixels
from inkdigit_engine.preprocessing.binary import binary_tile
from inkdigit_engine.preprocessing.ink import ink_tile
from inkdigit_engine.preprocessing.strokes import strokes_tile
from inkdigit_engine.preprocessing.whole import resized_tile, thresholded_tile
from inkdigit_engine.result import Box

Preprocessing: TypeAlias = Callable[[Page, Input], tuple[Pixels, Box] | None]
"""Gives a (height, width) or (height, width, 3) tile and where it came from, or None if blank."""

_LEVEL = np.float32(1 / 255)
_BY_NAME: dict[tuple[str, int], Preprocessing] = {
    ("binary", 1): binary_tile,
    ("ink", 1): ink_tile,
    ("resize", 1): partial(resized_tile, light_on_dark=False),
    ("resize-light-on-dark", 1): partial(resized_tile, light_on_dark=True),
    ("strokes", 1): strokes_tile,
    ("threshold", 1): partial(thresholded_tile, light_on_dark=False),
    ("threshold-light-on-dark", 1): partial(thresholded_tile, light_on_dark=True),
}


def preprocessing_for(wanted: Input) -> Preprocessing:
    try:
        return _BY_NAME[wanted.preprocessing, wanted.version]
    except KeyError:
        raise ModelFileError(
            f"it needs the preprocessing {wanted.preprocessing!r}, version {wanted.version}, "
            "which this release lacks. Upgrade inkdigit."
        ) from None


def to_tensor(tiles: Sequence[Pixels] | Pixels, wanted: Input) -> NDArray[np.float32]:
    """Return the graph's input for a batch of tiles."""
    stack = np.asarray(tiles).reshape(len(tiles), wanted.height, wanted.width, -1)
    values: NDArray[np.float32] = (255 - stack if wanted.invert else stack).astype(np.float32)
    values *= _LEVEL
    if values.shape[3] != wanted.channels:
        values = values.repeat(wanted.channels, axis=3)
    if wanted.mean != (0,) or wanted.spread != (1,):
        values -= np.array(wanted.mean, np.float32)
        values /= np.array(wanted.spread, np.float32)
    match wanted.layout:
        case "nchw":
            return np.ascontiguousarray(values.transpose(0, 3, 1, 2))
        case "nhwc":
            return values
        case "nhw":
            return values[..., 0]
        case "flat":
            return values.reshape(len(values), -1)
