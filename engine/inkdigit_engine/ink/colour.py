"""Turns colour into the grey that best separates ink from paper."""

import cv2
import numpy as np

from inkdigit_engine.page import Pixels


def to_grey(pixels: Pixels, sample: Pixels | None = None) -> Pixels:
    """Project onto the colour in which fine detail differs most from its surroundings.

    Luminance would lose yellow ink on white, and red ink on green. A smaller `sample` of the
    pixels makes the choice quicker.
    """
    if pixels.ndim == 2:
        return pixels
    sample = pixels if sample is None else sample
    # A stroke crosses many rows, so a share of them finds its colour as well as all.
    rows = slice(None, None, 1 + len(sample) // 64)
    around = cv2.blur(sample, (9, 9))
    detail = cv2.subtract(sample[rows], around[rows], dtype=cv2.CV_32F).reshape(-1, 3)
    # Weighting by strength lets a few pixels of ink outvote a page of sensor noise.
    strength = np.square(detail) @ np.ones(3, np.float32)
    spread = (detail.T * strength) @ detail
    direction = spread[int(spread.diagonal().argmax())].tolist()
    total = sum(map(abs, direction))
    weights = [part / total for part in direction] if total else [1 / 3] * 3
    offset = -255 * sum(weight for weight in weights if weight < 0)
    grey: Pixels = cv2.transform(pixels, np.array([[*weights, offset]], np.float32))
    return grey
