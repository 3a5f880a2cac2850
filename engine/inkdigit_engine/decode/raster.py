"""What each format's reader returns."""

from collections.abc import Callable
from typing import TypeAlias

from msgspec import Struct

from inkdigit_engine.page import Pixels

# A 4000 px photo should come down to 1000 px when 1024 is asked for, not stop at 1333.
_SHORTFALL = 0.9


class Raster(Struct, frozen=True, gc=False):
    """Pixels as they are stored: 8 bits deep, but not yet opaque or upright."""

    pixels: Pixels
    """Grey (rows, columns), or grey + alpha, RGB or RGBA (rows, columns, channels)."""
    orientation: int = 1
    """As EXIF numbers them, 1 to 8."""
    full_size: tuple[int, int] | None = None
    """The stored width and height, where the reader has already reduced the pixels."""


PageReaders: TypeAlias = list[Callable[[], Raster]]
"""For each page of a file, a function that decodes it."""


def reduction(long_side: int, max_side: int) -> int:
    """Return the largest whole factor that leaves the long side at about `max_side` or more."""
    return int(long_side / (max_side * _SHORTFALL)) or 1
