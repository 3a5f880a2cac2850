"""Finds the separate marks of a pen on a page whose writing is some 10 to 60 pixels high."""

from collections.abc import Iterable
from typing import Self

import cv2
import numpy as np
from cv2.typing import MatLike
from msgspec import Struct

from inkdigit_engine.ink.masks import bar, square
from inkdigit_engine.reading.wood import wood_level

LEAST_HEIGHT = 7
"""In pixels. Nothing smaller can be read."""
BLACK = 220
"""The darkness of ink that reflects nothing."""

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
    paper: int
    """The shade of the paper under it."""
    noise: int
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
        left = self.left if self.left > other.left else other.left
        return left - (self.right if self.right < other.right else other.right)


class Darkness(Struct, frozen=True):
    sharp: MatLike
    """How much darker each pixel is than the paper there, as if the light were even."""
    strength: MatLike
    """The same, smoothed, and without the paper's grain or the fringe of its edges."""
    noise: MatLike
    """The strength that the grain, or a table's wood, reaches around each pixel."""
    paper: MatLike


def is_character(mark: Mark, size: float) -> bool:
    """Return whether a mark is more than a point, a comma, a dash or a piece of a stroke."""
    height = mark.bottom - mark.top
    return height >= 0.55 * size or (height >= 0.34 * size and mark.width >= 0.23 * size)


def typical_height(marks: list[Mark]) -> int:
    """Return the median height, weighted so that points and specks hardly count."""
    ordered = sorted(marks, key=lambda mark: mark.height)
    weights = [(mark.height + min(mark.width, 3 * mark.height)) * mark.peak**2 for mark in ordered]
    remaining = 0.55 * sum(weights)
    for mark, weight in zip(ordered, weights, strict=True):
        if (remaining := remaining - weight) <= 0:
            return mark.height
    return ordered[-1].height


def joined(marks: Iterable[Mark]) -> Mark:
    first, *rest = marks
    left, top, right, bottom = first.left, first.top, first.right, first.bottom
    peak, area, labels = first.peak, first.area, list(first.labels)
    for mark in rest:
        left, top = min(left, mark.left), min(top, mark.top)
        right, bottom = max(right, mark.right), max(bottom, mark.bottom)
        peak, area = max(peak, mark.peak), area + mark.area
        labels += mark.labels
    return Mark(left, top, right, bottom, peak, area, first.paper, first.noise, tuple(labels))


def darkness_of(grey: MatLike, cropped: bool = False) -> Darkness:
    """What is dark along the frame is a stroke if the image is `cropped`, and otherwise a table."""
    kernel = square(_PAPER_KERNEL)
    if cropped:
        paper = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, kernel)
    else:
        pad = _PAPER_KERNEL // 2
        padded = cv2.copyMakeBorder(grey, pad, pad, pad, pad, cv2.BORDER_REPLICATE)
        paper = cv2.morphologyEx(padded, cv2.MORPH_CLOSE, kernel)[pad:-pad, pad:-pad]
    sharp = cv2.divide(cv2.subtract(paper, grey), cv2.max(paper, 90), scale=BLACK)
    smooth = cv2.GaussianBlur(sharp, (3, 3), 0.7)
    grain = _even_grain(smooth) if cropped else _local_grain(smooth, paper)
    strength = cv2.subtract(smooth, grain)
    noise = cv2.convertScaleAbs(grain, alpha=0.7, beta=3)
    if not cropped:
        steps = cv2.morphologyEx(paper, cv2.MORPH_GRADIENT, square(7))
        noise = cv2.max(noise, cv2.convertScaleAbs(steps, alpha=0.6))
        # Wood has streaks where paper in a shadow has only grain, so more is asked of the dark.
        shades = np.sort(paper[::16, ::16], axis=None, kind="stable")
        dim = cv2.threshold(
            paper, 0.7 * shades.item(shades.size * 9 // 10), 255, cv2.THRESH_BINARY_INV
        )[1]
        noise = cv2.add(noise, cv2.bitwise_and(grain, dim))
        if (wood := wood_level(smooth, paper)) is not None:
            noise = cv2.max(noise, wood)
    return Darkness(sharp, strength, noise, paper)


def _even_grain(darkness: MatLike) -> MatLike:
    sample = np.sort(darkness[::2, ::3], axis=None, kind="stable")
    return np.full_like(darkness, sample.item(sample.size * 9 // 20))


def _local_grain(darkness: MatLike, paper: MatLike) -> MatLike:
    """Return the darkness of bare paper, which is what most pixels anywhere are."""
    sample, void = darkness[::5, ::5].copy(), paper[::5, ::5] == 0
    if void.any() and not void.all():
        # The black around a levelled page has no grain, and must not hide the page's.
        sample[void] = np.median(sample[~void])
    # Left to repeat the edge, the median would take a line along the edge for grain.
    padded = cv2.copyMakeBorder(sample, 7, 7, 7, 7, cv2.BORDER_REFLECT_101)
    grain = cv2.medianBlur(padded, 15)[7:-7, 7:-7]
    return cv2.resize(grain, darkness.shape[::-1], interpolation=cv2.INTER_NEAREST)


def _ink_mask(strength: MatLike, noise: MatLike, size: float) -> MatLike:
    """Return the strokes, each judged against its neighbours, so that a faint row has its own."""
    near = bar(0.6 * size, 1.2 * size)
    edge = cv2.convertScaleAbs(cv2.dilate(strength, near), alpha=_STROKE_EDGE)
    return cv2.compare(strength, cv2.max(edge, noise), cv2.CMP_GT)


def patches_of(mask: MatLike) -> tuple[int, MatLike, MatLike, MatLike]:
    """Return the count of connected patches with the ground, their labels, sizes and middles."""
    # Short labels are over twice as quick, and a mask has at most one patch in four pixels.
    labels = cv2.CV_16U if (mask.shape[0] + 1) * (mask.shape[1] + 1) < 2**18 - 4 else cv2.CV_32S
    return cv2.connectedComponentsWithStatsWithAlgorithm(mask, 8, labels, cv2.CCL_BOLELLI)


def find_marks(strength: MatLike, darkness: Darkness, size: float) -> tuple[list[Mark], MatLike]:
    """Return the patches of `strength` that stand out from the grain, and each pixel's label."""
    noise, paper = darkness.noise, darkness.paper
    mask = _ink_mask(strength, noise, size)
    count, labels, stats, _ = patches_of(mask)
    [inked] = (mask.ravel() > 0).nonzero()
    owners, levels = labels.ravel()[inked].astype(np.intp), strength.ravel()[inked]
    peaks = np.zeros(count, np.uint8)
    np.maximum.at(peaks, owners, levels)
    clear = levels >= np.maximum(_LEAST_PEAK, 1.8 * noise.ravel()[inked])
    # A few clear pixels in a large patch are the grain's own luck.
    found = stats.tolist(), peaks.tolist(), np.bincount(owners[clear], minlength=count).tolist()
    marks = []
    for label, ((left, top, width, height, area), peak, sure) in enumerate(
        zip(*found, strict=True)
    ):
        if sure < 1 + 0.04 * area:
            continue
        middle = top + height // 2, left + width // 2
        ground = int(paper.item(middle)), int(noise.item(middle))
        marks.append(Mark(left, top, left + width, top + height, peak, area, *ground, (label,)))
    return marks, labels
