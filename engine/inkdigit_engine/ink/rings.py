"""Erases the ring that a teacher draws around a mark."""

import cv2
import numpy as np
from numpy.typing import NDArray

from inkdigit_engine.ink.masks import Rect, above, square
from inkdigit_engine.ink.paper import Marks

_SECTORS = 24


def erase_ring(marks: Marks, rect: Rect) -> Marks | None:
    """Return the marks inside the ring at `rect`, or None if that is no ring around a character."""
    _, _, width, height = rect
    window = marks.window(rect)
    mask = above(window, max(marks.noise, 0.15 * marks.peak))
    count, labels, boxes, _ = cv2.connectedComponentsWithStats(mask)
    if count < 3:
        return None
    ring = labels == 1 + (boxes[1:, 2] * boxes[1:, 3]).argmax()
    y, x = np.nonzero(ring)
    points = (2 * x / width - 1) + 1j * (2 * y / height - 1)
    if np.abs(points).min() < 0.6 or open_sectors(points) > 2:
        return None
    inside = np.zeros_like(window)
    cv2.fillConvexPoly(inside, cv2.convexHull(np.stack([x, y], axis=1).astype(np.int32)), (255,))
    inside[cv2.dilate(ring.view(np.uint8), square(3)) > 0] = 0
    rest = cv2.bitwise_and(window, inside)
    # A 0 may hold a dot or a slash: one is shorter than a ringed digit, and the other longer.
    tall = cv2.boundingRect(above(rest, max(marks.noise, 0.3 * marks.peak)))[3]
    return marks.only(rect, rest) if 0.28 * height < tall < 0.78 * height else None


def open_sectors(points: NDArray[np.complexfloating]) -> int:
    """Return how many of 24 equal directions from the origin have none of the points."""
    return _SECTORS - len(np.unique(np.floor(np.angle(points) * _SECTORS / (2 * np.pi)) % _SECTORS))
