"""OpenCV calls that ink finding makes everywhere, typed."""

from functools import lru_cache

import cv2
from cv2.typing import MatLike

from inkdigit_engine.page import Pixels


def above(strength: MatLike, level: float) -> Pixels:
    mask: Pixels = cv2.threshold(strength, level, 255, cv2.THRESH_BINARY)[1]
    return mask


def minus(first: Pixels | int, second: Pixels | int) -> Pixels:
    """Return the difference, stopping at 0."""
    return cv2.subtract(first, second)  # type: ignore[arg-type]


@lru_cache(256)
def square(side: int) -> Pixels:
    """Return a kernel of that side, or one more where that makes it odd."""
    kernel: Pixels = cv2.getStructuringElement(cv2.MORPH_RECT, (side | 1, side | 1))
    return kernel
