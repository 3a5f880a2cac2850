"""Digits closed with disks, and how well any classifier could tell the disks' radii."""

import numpy as np
from numpy.typing import NDArray

from inkdigit_engine.ink.mending import closed
from inkdigit_engine.page import Pixels
from inkdigit_engine.preprocessing.binary import binarise
from inkdigit_training.examples import Examples

RADII = (0, 1, 2, 3)


def closings(digits: Pixels) -> Examples:
    """Return each digit, in black and white, through all the radii in turn."""
    tiles = [closed(digit, radius) for digit in binarise(digits) for radius in RADII]
    return Examples(np.stack(tiles), np.tile(np.array(RADII, np.int64), len(digits)))


def ceiling(examples: Examples) -> float:
    """Return the accuracy of giving each distinct image its commonest target."""
    counts, _ = _targets_by_image(examples)
    return float(counts.max(axis=1).sum() / len(examples))


def ambiguous(examples: Examples) -> NDArray[np.bool_]:
    """Return whether the very same image also stands among `examples` with another target."""
    counts, images = _targets_by_image(examples)
    return np.asarray(np.count_nonzero(counts, axis=1) > 1)[images]


def _targets_by_image(examples: Examples) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    numbers: dict[bytes, int] = {}
    images = np.array([numbers.setdefault(tile.tobytes(), len(numbers)) for tile in examples.tiles])
    counts = np.zeros((len(numbers), examples.targets.max() + 1), np.int64)
    np.add.at(counts, (images, examples.targets), 1)
    return counts, images
