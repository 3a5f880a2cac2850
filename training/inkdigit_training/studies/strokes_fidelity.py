"""How well the strokes stand for the ink, how steady they are, and what they cost."""

import cmath
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, median

import cv2
import numpy as np

from inkdigit_engine.page import Pixels
from inkdigit_engine.strokes import Strokes, find_strokes
from inkdigit_engine.strokes.features import feature_tile

# A point of a stroke is found again if a stroke passes this near, at no more than this angle.
NEAR_PIXELS = 1
NEAR_DEGREES = 20
_TURNS = (5, -5)
_SHIFTS = (0.5, 0.5j, -0.5, -0.5j)
_SAMPLES = 48
# Keeps the corners of a turned digit on its tile.
_MARGIN = 2


@dataclass(frozen=True)
class Fidelity:
    """Means over some tiles."""

    tiles: int
    segments: float
    overlap: float
    turned: float
    shifted: float
    same_way: float
    """As `turned` and `shifted` together, but a stroke must also run the same way."""


def fidelity(tiles: Sequence[Pixels] | Pixels) -> Fidelity:
    """Measure tiles that are not blank. They take the turns and the shifts in rotation."""
    rows = []
    for number, tile in enumerate(tiles):
        strokes = find_strokes(np.pad(tile, _MARGIN))
        assert strokes is not None
        turned = found_again(strokes, degrees=_TURNS[number % len(_TURNS)])
        shifted = found_again(strokes, shift=_SHIFTS[number % len(_SHIFTS)])
        same_way = (turned[1] + shifted[1]) / 2
        rows.append((len(strokes.arcs.lengths), overlap(strokes), turned[0], shifted[0], same_way))
    return Fidelity(len(rows), *map(fmean, zip(*rows, strict=True)))


def overlap(strokes: Strokes) -> float:
    """Return the intersection over union of the redrawn strokes and the ink of half strength."""
    ink, redrawn = strokes.tile > strokes.tile.max() / 2, strokes.redrawn()
    return float((ink & redrawn).sum() / (ink | redrawn).sum())


def found_again(strokes: Strokes, degrees: float = 0, shift: complex = 0) -> tuple[float, float]:
    """Return the share of the length that is found in the moved tile: either way, and same way."""
    height, width = strokes.tile.shape
    turn = cmath.rect(1, math.radians(degrees))
    offset = complex(width - 1, height - 1) / 2 * (1 - turn) + shift
    matrix = np.array([[turn.real, -turn.imag, offset.real], [turn.imag, turn.real, offset.imag]])
    moved = find_strokes(np.asarray(cv2.warpAffine(strokes.tile, matrix, (width, height))))
    places, headings, lengths = strokes.arcs.sample(_SAMPLES)
    if moved is None or not lengths.any():
        return 0, 0
    new_places, new_headings, _ = moved.arcs.sample(_SAMPLES)
    near = np.abs((places * turn + offset)[:, None] - new_places) <= NEAR_PIXELS
    cosines = ((headings * turn)[:, None] * new_headings.conj()).real * near
    least = math.cos(math.radians(NEAR_DEGREES))
    return (
        float(np.average(np.abs(cosines).max(axis=1) >= least, weights=lengths)),
        float(np.average(cosines.max(axis=1) >= least, weights=lengths)),
    )


def milliseconds(tiles: Sequence[Pixels] | Pixels) -> float:
    """Return the median time from a tile to its strokes and their features."""
    times = []
    for tile in tiles:
        started = time.perf_counter()
        if strokes := find_strokes(tile):
            feature_tile(strokes, *tile.shape)
        times.append(time.perf_counter() - started)
    return 1000 * median(times)
