"""OpenCV calls that ink finding makes everywhere, typed."""

from functools import lru_cache
from typing import TypeAlias

import cv2
import numpy as np
from cv2.typing import MatLike

from inkdigit_engine.page import Pixels

Rect: TypeAlias = tuple[int, int, int, int]
"""Left, top, width and height."""


def above(strength: MatLike, level: float) -> Pixels:
    mask: Pixels = cv2.threshold(strength, level, 255, cv2.THRESH_BINARY)[1]
    return mask


def minus(first: Pixels | int, second: Pixels | int) -> Pixels:
    """Return the difference, stopping at 0."""
    return cv2.subtract(first, second)  # type: ignore[arg-type]


def reaching(strength: Pixels, level: float, seeds: MatLike) -> Pixels:
    """Return `strength` without the marks above `level` that have no pixel among the seeds."""
    count, found = cv2.connectedComponents(above(strength, level))
    labels = np.asarray(found, np.int32)
    kept = np.zeros(count, np.uint8)
    kept[0] = kept[labels[seeds > 0]] = 1
    rest: Pixels = strength * kept.take(labels)
    return rest


def square(side: int) -> Pixels:
    return bar(side, side)


@lru_cache(256)
def bar(rows: float, columns: float) -> Pixels:
    """Return a kernel of about that size, with a middle."""
    return np.ones((round(rows) | 1, round(columns) | 1), np.uint8)
