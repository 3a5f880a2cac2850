"""Recovers pen paths from images, so that any glyph can be written again with any pen."""

import cv2
import numpy as np

from inkdigit_engine.page import Pixels
from inkdigit_training.synthesis.glyphs import centre_line, on_canvas
from inkdigit_training.synthesis.strokes import Strokes


def traced(ink: Pixels) -> Strokes:
    """Return paths along the middle of the strokes. Each goes there and back."""
    line = centre_line(cv2.GaussianBlur(on_canvas(ink), (3, 3), 0.8))
    walks = [walk[:, 0] for walk in cv2.findContours(line, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]]
    closed = [np.concatenate([walk, walk[:3]]).astype(np.float64) for walk in walks]
    return [((walk[:-1] + walk[1:]) / 2)[::2] for walk in closed]
