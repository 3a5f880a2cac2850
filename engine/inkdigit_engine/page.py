"""The pixel types that flow through the engine."""

from typing import Any, TypeAlias

from msgspec import Struct
from numpy.typing import NDArray

Pixels: TypeAlias = NDArray[Any]
"""An array of uint8. OpenCV's stubs forget an array's type at every call, so it is left open."""


class Page(Struct, frozen=True):
    """A decoded image: upright, opaque, 8 bits deep, and perhaps smaller than its file says."""

    pixels: Pixels
    """Grey (rows, columns) or RGB (rows, columns, 3), C-contiguous."""
    width: int
    height: int
    """The upright size before any reduction, which is what boxes refer to."""
