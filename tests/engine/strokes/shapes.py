"""Tiles of strokes whose measurements are known exactly."""

import numpy as np

ROWS, COLUMNS = np.indices((28, 28))
PLACES = COLUMNS + 1j * ROWS
CENTRE = 13.5 + 13.5j


def inked(distances, width):
    return (255 * np.clip(width / 2 + 0.5 - distances, 0, 1)).astype(np.uint8)


def line(start, end, width=3):
    share = np.clip(((PLACES - start) / (end - start)).real, 0, 1)
    return inked(abs(PLACES - start - share * (end - start)), width)


def ring(radius, width=3):
    return inked(abs(abs(PLACES - CENTRE) - radius), width)
