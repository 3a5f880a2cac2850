"""A first look at a page, for how large its writing is and how far it is tilted."""

import math

import cv2
import numpy as np
from cv2.typing import MatLike

from inkdigit_engine.reading.marks import LEAST_HEIGHT, Mark, darkness_of, find_marks
from inkdigit_engine.reading.ruling import remove_ruling
from inkdigit_engine.reading.strays import without_rings
from inkdigit_engine.reading.view import shrunk

_MOST_HEIGHT = 64
_MOST_TILT = 25
_TILT_POINTS = 4000


def writing_size(grey: MatLike) -> float | None:
    """Return the height of a typical character, or None if nothing looks like one.

    The page is searched at every halving of its size, and each mark votes for its own height.
    """
    heights: list[float] = []
    votes: list[float] = []
    factor = 1
    while True:
        darkness = darkness_of(grey)
        strength = remove_ruling(darkness.strength, darkness.noise, 32, 1.2 * _MOST_HEIGHT).rest
        lost = cv2.max(cv2.subtract(darkness.strength, strength), darkness.noise)
        light = float(np.quantile(darkness.paper[::8, ::8], 0.9)) + 1
        for mark in without_rings(*find_marks(strength, darkness, 24)):
            if LEAST_HEIGHT <= mark.height <= _MOST_HEIGHT:
                heights.append(mark.height * factor)
                # A table's grain has many marks, but they are dim and hardly clear of each other.
                on_paper = (
                    min(1, mark.paper / light) ** 2 * min(1, mark.peak / mark.noise / 10) ** 2
                )
                votes.append(_vote(mark, lost) * math.sqrt(factor) * on_paper)
        if min(grey.shape) <= _MOST_HEIGHT:
            return _commonest(heights, votes) if heights else None
        grey, factor = shrunk(grey, 2), 2 * factor


def tilt_of(grey: MatLike) -> float:
    """Return the angle, in radians, along which rules and rows line up best."""
    darkness = darkness_of(grey)
    strength = darkness.strength
    ys, xs = np.nonzero(cv2.compare(strength, cv2.add(darkness.noise, darkness.noise), cv2.CMP_GT))
    if len(xs) < 20:
        return 0
    step = len(xs) // _TILT_POINTS + 1
    ys, xs = ys[::step], xs[::step]
    weights = strength[ys, xs].astype(np.float64)

    def sharpness(degrees: float) -> float:
        angle = math.radians(degrees)
        places = (ys * math.cos(angle) - xs * math.sin(angle)) / 3
        profile = np.bincount((places - places.min()).astype(np.intp), weights)
        return float(profile @ profile)

    rough = max(range(-_MOST_TILT, _MOST_TILT + 1), key=sharpness)
    best = max((rough + nudge / 4 for nudge in range(-3, 4)), key=sharpness)
    return math.radians(best) if abs(best) >= 1 and sharpness(best) > 1.08 * sharpness(0) else 0


def _vote(mark: Mark, lost: MatLike) -> float:
    """`lost` is the ink that was too straight or too broad to be a mark at this size."""
    rows, columns = lost.shape
    # Length counts and thickness doesn't: a blot or a thumb must not outweigh a fine pen.
    vote = float((mark.height + min(mark.width, 2 * mark.height)) * mark.peak**2)
    if mark.area > 0.62 * mark.width * mark.height or mark.width > 8 * mark.height:
        vote *= 0.15
    if not (mark.left and mark.top and mark.right < columns and mark.bottom < rows):
        vote *= 0.3
    around = lost[max(0, mark.top - 3) : mark.bottom + 3, max(0, mark.left - 3) : mark.right + 3]
    if around.max() > 0.55 * mark.peak:
        # It may be only what is left of a larger character.
        vote *= 0.2
    return vote


def _commonest(heights: list[float], votes: list[float]) -> float:
    octaves, weights = np.log2(heights), np.array(votes)
    places = np.arange(octaves.min(), octaves.max() + 0.1, 0.1)
    support = np.exp(-4 * np.square(places[:, None] - octaves)) @ weights
    return float(2 ** places[support.argmax()])
