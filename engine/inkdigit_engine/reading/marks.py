"""Finds the separate marks of a pen on a page whose writing is some 10 to 60 pixels high."""

from collections.abc import Iterable
from typing import Self

import cv2
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from inkdigit_engine.ink.masks import square
from inkdigit_engine.page import Pixels

_PAPER_KERNEL = 17
# In grey levels above the grain, after smoothing. Pencil out of focus has about 12.
_LEAST_PEAK = 8
# The share of the strongest ink nearby at which a stroke ends.
_STROKE_EDGE = 0.3


class Mark(Struct, frozen=True, gc=False):
    """One connected patch of ink, or several that belong together."""

    left: int
    top: int
    right: int
    bottom: int
    peak: int
    area: int
    labels: tuple[int, ...]

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return (self.top + self.bottom) / 2

    def gap(self, other: Self) -> int:
        """Return the columns between the two, or minus the columns that they share."""
        return max(self.left, other.left) - min(self.right, other.right)


class Darkness(Struct, frozen=True):
    sharp: Pixels
    """How much darker each pixel is than the paper there, as if the light were even."""
    strength: Pixels
    """The same, smoothed, and without the paper's grain or the fringe of its edges."""
    noise: Pixels
    """The strength that the grain, or a table's wood, reaches around each pixel."""
    paper: Pixels


def joined(marks: Iterable[Mark]) -> Mark:
    first, *rest = marks
    left, top, right, bottom = first.left, first.top, first.right, first.bottom
    peak, area, labels = first.peak, first.area, list(first.labels)
    for mark in rest:
        left, top = min(left, mark.left), min(top, mark.top)
        right, bottom = max(right, mark.right), max(bottom, mark.bottom)
        peak, area = max(peak, mark.peak), area + mark.area
        labels += mark.labels
    return Mark(left, top, right, bottom, peak, area, tuple(labels))


def darkness_of(grey: Pixels, cropped: bool = False) -> Darkness:
    """What is dark along the frame is a stroke if the image is `cropped`, and otherwise a table."""
    kernel = square(_PAPER_KERNEL)
    if cropped:
        paper = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, kernel)
    else:
        pad = _PAPER_KERNEL // 2
        padded = cv2.copyMakeBorder(grey, pad, pad, pad, pad, cv2.BORDER_REPLICATE)
        paper = cv2.morphologyEx(padded, cv2.MORPH_CLOSE, kernel)[pad:-pad, pad:-pad]
    sharp = cv2.divide(cv2.subtract(paper, grey), cv2.max(paper, 90), scale=220)
    smooth = cv2.GaussianBlur(sharp, (3, 3), 0.7)
    sample = cv2.medianBlur(np.ascontiguousarray(smooth[::5, ::5]), 15)
    grain = cv2.resize(sample, grey.shape[::-1], interpolation=cv2.INTER_NEAREST)
    strength = cv2.subtract(smooth, grain)
    noise = cv2.convertScaleAbs(grain, alpha=0.7, beta=3)
    if not cropped:
        steps = cv2.morphologyEx(paper, cv2.MORPH_GRADIENT, square(7))
        noise = cv2.max(noise, cv2.convertScaleAbs(steps, alpha=0.6))
    return Darkness(sharp, strength, noise, paper)


def ink_mask(strength: Pixels, noise: Pixels, size: float) -> Pixels:
    """Return the strokes, each judged against its neighbours, so that a faint row has its own."""
    near = np.ones((round(0.6 * size) | 1, round(1.2 * size) | 1), np.uint8)
    edge = cv2.convertScaleAbs(cv2.dilate(strength, near), alpha=_STROKE_EDGE)
    return cv2.compare(strength, cv2.max(edge, noise), cv2.CMP_GT)


def find_marks(
    mask: Pixels, strength: Pixels, noise: Pixels
) -> tuple[list[Mark], NDArray[np.int32]]:
    """Return the patches of `mask` that stand out from the grain, and each pixel's label."""
    count, labels, stats, _ = cv2.connectedComponentsWithStats(mask)
    inked = np.flatnonzero(mask.ravel() > 0)
    owners, levels = labels.ravel()[inked], strength.ravel()[inked]
    peaks = np.zeros(count, np.uint8)
    np.maximum.at(peaks, owners, levels)
    clear = levels >= np.maximum(_LEAST_PEAK, 1.8 * noise.ravel()[inked])
    # A few clear pixels in a large patch are the grain's own luck.
    kept = np.flatnonzero(np.bincount(owners[clear], minlength=count) >= 1 + 0.04 * stats[:, 4])
    found = zip(kept.tolist(), stats[kept].tolist(), peaks[kept].tolist(), strict=True)
    marks = [
        Mark(left, top, left + width, top + height, peak, area, (label,))
        for label, (left, top, width, height, area), peak in found
    ]
    return marks, labels
