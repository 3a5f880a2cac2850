"""`ink`, version 1: the writing alone, centred, at a fixed size and strength."""

import cv2

from inkdigit_engine.ink import find_ink
from inkdigit_engine.ink.mending import mended
from inkdigit_engine.ink.watching import Step, observer_of
from inkdigit_engine.model_file import Input
from inkdigit_engine.page import Page, Pixels
from inkdigit_engine.result import Box

_FILL = 24 / 28
_TYPICAL_STRENGTH = 210


def ink_tile(page: Page, wanted: Input) -> tuple[Pixels, Box] | None:
    ink = find_ink(page)
    if ink is None:
        return None
    pixels = ink.pixels
    if not ink.whole:
        pixels = mended(pixels)
        observer_of(page)(Step.MENDED, pixels, None)
    return normalise(pixels, wanted.width, wanted.height), ink.box


def normalise(ink: Pixels, width: int, height: int) -> Pixels:
    """Return cropped ink as a tile, with its proportions and grey levels kept."""
    rows, columns = ink.shape
    scale = _FILL * min(width / columns, height / rows)
    across, down = max(1, round(columns * scale)), max(1, round(rows * scale))
    interpolation = cv2.INTER_AREA if scale < 0.8 else cv2.INTER_LINEAR
    fitted = cv2.resize(ink, (across, down), None, 0, 0, interpolation)
    # The strength of the average bit of ink, unlike the peak, is not set by one blot.
    total = cv2.norm(fitted, cv2.NORM_L1)
    gain = _TYPICAL_STRENGTH * total / cv2.norm(fitted, cv2.NORM_L2SQR) if total else 1.0
    left, top = (width - across) // 2, (height - down) // 2
    margins = top, height - down - top, left, width - across - left
    return cv2.copyMakeBorder(
        cv2.convertScaleAbs(fitted, None, gain), *margins, cv2.BORDER_CONSTANT
    )
