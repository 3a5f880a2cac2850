"""The direction of the stroke at each pixel of ink."""

from typing import TypeAlias

import cv2
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from inkdigit_engine.page import Pixels

Reals: TypeAlias = NDArray[np.float64]
Vectors: TypeAlias = NDArray[np.complex128]
"""Places or directions as `x + iy`, with y downwards and whole numbers at pixels' centres."""

# In pixels: wide enough to reach the middle of a stroke from its edges.
_POOLING = 1.1
# A share of the strongest ink. Coverage rises from here, and passes a half at half strength.
_FAINTEST = 0.35


class Flow(Struct, frozen=True):
    edges: NDArray[np.complex64]
    """The tile's gradient turned by 90°: it runs along each edge, with the ink on its left."""
    inked: NDArray[np.bool_]
    """The pixels of the tile that the fields below describe, in reading order."""
    places: Vectors
    weights: Reals
    """The share of each that the pen covered."""
    directions: Vectors
    """Along the stroke, one way or the other. At most 1 long, and shorter where strokes meet."""


def _turned_gradient(ink: NDArray[np.float32]) -> NDArray[np.complex64]:
    turned = np.empty(ink.shape, np.complex64)
    turned.real = cv2.Scharr(ink, -1, 0, 1, scale=-1, borderType=cv2.BORDER_CONSTANT)
    turned.imag = cv2.Scharr(ink, -1, 1, 0, borderType=cv2.BORDER_CONSTANT)
    return turned


def find_flow(tile: Pixels) -> Flow:
    ink = tile * np.float32(1 / max(1, int(tile.max())))
    inked = ink > _FAINTEST
    edges = _turned_gradient(ink)
    # A stroke's two edges run opposite ways. Squaring doubles their angles, so that they add up
    # instead of cancelling, and the flat middle of the stroke takes its direction from them.
    squared = edges * edges
    planes = cv2.merge([squared.real, squared.imag, np.abs(squared)])
    real, imaginary, energy = cv2.GaussianBlur(planes, (7, 7), _POOLING)[inked].T.astype(float)
    rows, columns = inked.nonzero()
    return Flow(
        edges,
        inked,
        columns + 1j * rows,
        np.minimum((ink[inked].astype(float) - _FAINTEST) / (1 - 2 * _FAINTEST), 1),
        np.sqrt((real + 1j * imaginary) / (energy + 1e-6)),
    )
