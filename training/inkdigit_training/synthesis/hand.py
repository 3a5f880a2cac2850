"""What differs from one hand and pen to the next: slant, proportions, pressure and breaks."""

import math
from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from inkdigit_engine.page import Pixels
from inkdigit_training.synthesis.glyphs import cropped
from inkdigit_training.synthesis.strokes import CANVAS_SIDE

Levels: TypeAlias = NDArray[Any]
"""An image in floating point."""

_OFFSETS = np.arange(CANVAS_SIDE, dtype=np.float32) - CANVAS_SIDE / 2
_GRID = np.stack(np.meshgrid(_OFFSETS, _OFFSETS), axis=-1)


def rewritten(glyph: Pixels, rng: Generator, strength: float = 1.0) -> Pixels:
    """Return a glyph from the canvas as someone else might have written it, cropped."""
    turn, slant, widening = rng.normal(0, strength * np.array([0.1, 0.16, 0.17]))
    cos, sin, wide = math.cos(turn), math.sin(turn), math.exp(widening)
    matrix = np.array([[cos / wide, slant - sin, CANVAS_SIDE / 2], [sin, cos, CANVAS_SIDE / 2]])
    wobble = smooth_noise((CANVAS_SIDE, CANVAS_SIDE), 5, rng, channels=2)
    places = cv2.scaleAdd(wobble, strength * rng.uniform(0.5, 3), cv2.transform(_GRID, matrix))
    written = cropped(cv2.remap(glyph, places, None, cv2.INTER_LINEAR))

    if rng.random() < 0.4:
        pressure = np.clip(
            0.8 + rng.uniform(0.1, 0.25) * smooth_noise(written.shape, 5, rng), 0.25, 1
        )
        written = (written * pressure).astype(np.uint8)
    if rng.random() < 0.12:
        # A dry pen or a soft pencil skips over the paper's grain.
        grain = smooth_noise(written.shape, int(rng.integers(9, 30)), rng)
        written = (written * np.clip(grain + rng.uniform(1.1, 1.9), 0, 1)).astype(np.uint8)
    return written


def smooth_noise(shape: tuple[int, ...], knots: int, rng: Generator, channels: int = 1) -> Levels:
    """Return noise of about unit spread that changes `knots` times across `shape`."""
    coarse = rng.standard_normal((knots, knots, channels), np.float32)
    noise: Levels = cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)
    return noise
