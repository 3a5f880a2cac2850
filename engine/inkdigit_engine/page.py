"""The pixel types that flow through the engine."""

from typing import TypeAlias

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

Pixels: TypeAlias = NDArray[np.uint8]


class Page(Struct, frozen=True):
    """A decoded image: upright, opaque, 8 bits deep, and perhaps smaller than its file says."""

    pixels: Pixels
    """Grey (rows, columns) or RGB (rows, columns, 3), C-contiguous."""
    width: int
    height: int
    """The upright size before any reduction, which is what boxes refer to."""
