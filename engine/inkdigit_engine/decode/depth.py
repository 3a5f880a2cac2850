"""Brings samples of any numeric type to 8 bits."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from inkdigit_engine.errors import ImageError
from inkdigit_engine.page import Pixels
from inkdigit_engine.result import Cause

# Scanners and cameras put 10, 12 or 14 bits in a 16-bit sample without scaling them.
_INTEGER_WHITES = (1, 2**8 - 1, 2**10 - 1, 2**12 - 1, 2**14 - 1, 2**16 - 1)
# Bicubic resizing overshoots the range 0 to 1.
_OVERSHOOT = 0.25
# Floats that stay under this are on some scale of their own, not a very dark 0 to 255.
_DARKEST_WHITE = 32
_SAMPLES_AT_ONCE = 2**20


def eight_bit(samples: NDArray[Any]) -> Pixels:
    """Return a new C-contiguous array, scaled from the range that the values appear to use."""
    pixels = np.empty(samples.shape, np.uint8)
    if samples.ndim == 3 and samples.shape[2] in (2, 4):
        # An opaque alpha of 65535 says nothing about the range of the colours.
        _scale(samples[..., :-1], pixels[..., :-1])
        _scale(samples[..., -1], pixels[..., -1])
    else:
        _scale(samples, pixels)
    return pixels


def _scale(samples: NDArray[Any], out: Pixels) -> None:
    black, white = _black_and_white(samples)
    if samples.dtype.kind != "f" and (black, white) == (0, 255):
        out[...] = samples
        return
    # In bands, since a float copy of a whole scan would take gigabytes.
    rows = max(1, _SAMPLES_AT_ONCE // samples[0].size)
    for top in range(0, len(samples), rows):
        band = np.divide(samples[top : top + rows], white - black, dtype=np.float64)
        band -= black / (white - black)
        band *= 255
        out[top : top + rows] = np.rint(band.clip(0, 255, out=band), out=band)


def _black_and_white(samples: NDArray[Any]) -> tuple[float, float]:
    low = 0.0 if samples.dtype.kind in "bu" else float(samples.min())
    high = float(samples.max())
    if not np.isfinite(high - low):
        raise ImageError(
            Cause.UNREADABLE, "The image holds NaN or infinite values. Replace them with numbers."
        )
    if samples.dtype.kind != "f":
        if low >= 0:
            return 0, next((white for white in _INTEGER_WHITES if high <= white), high)
    elif low >= -_OVERSHOOT and high <= 1 + _OVERSHOOT:
        return 0, 1
    elif low >= 0 and _DARKEST_WHITE <= high <= 255:
        return 0, 255
    black = min(low, 0)
    return (black, high) if high > black else (black, 0)
