"""Things that are not one character: scribbles, blots and whole numbers."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from inkdigit_engine.page import Pixels
from inkdigit_training.synthesis.glyphs import Draw, between, cropped, on_canvas, pen_width, pick
from inkdigit_training.synthesis.strokes import Points, render, spline


def draw_scribble(rng: Generator) -> Pixels:
    """Return a tangle or a crossing-out, with too many turns to be a character."""
    if rng.random() < 0.25:
        return render([_loops(rng)], pen_width(rng))
    count = round(between(7, 26, rng))
    points = rng.uniform(0, 100, (count, 2))
    if rng.random() < 0.4:
        points[:, 0] = np.linspace(0, rng.uniform(60, 200), count) + rng.normal(0, 8, count)
        points[:, 1] = np.arange(count) % 2 * 80 + rng.normal(0, 12, count)
        points = points[:, ::-1] if rng.random() < 0.3 else points
    parts = np.array_split(points, rng.integers(1, 4))
    return render([spline(part) if rng.random() < 0.7 else part for part in parts], pen_width(rng))


def _loops(rng: Generator) -> Points:
    """Return a pen going round and round while it drifts, or while its circles grow."""
    along = np.linspace(0, 1, 160)
    radius = np.interp(along, [0, 0.5, 1], rng.uniform(0.5, 1.2, 3))
    drift = rng.uniform(2, 7)
    if rng.random() < 0.25:
        radius, drift = 0.15 + along, rng.uniform(0, 0.6)
    angle = 2 * np.pi * rng.uniform(3, 8) * along
    path = drift * along + radius * (rng.uniform(0.6, 1.2) * np.cos(angle) + 1j * np.sin(angle))
    path *= np.exp(2j * np.pi * rng.random())
    return np.stack([path.real, path.imag], axis=1)


def draw_blot(rng: Generator) -> Pixels:
    """Return a filled shape: a dot, a stain or the silhouette of a thing."""
    canvas = np.zeros((64, 64), np.uint8)
    count = int(rng.integers(4, 12))
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False) + rng.uniform(0, 7)
    radii = rng.uniform(rng.uniform(12, 28), 30, (count, 1))
    corners = 32 + radii * np.stack([np.cos(angles), np.sin(angles)], axis=1)
    outline = spline(np.concatenate([corners, corners[:1]])) if rng.random() < 0.6 else corners
    cv2.fillPoly(canvas, [outline.astype(np.int32)], (255,), cv2.LINE_AA)
    return on_canvas(cropped(canvas))


def draw_number(characters: Sequence[Draw], rng: Generator) -> Pixels:
    """Return two or more characters in a row, apart or touching, or in two rows."""
    glyphs = [
        cropped(pick(characters, rng)(rng)) for _ in range(pick([2, 2, 2, 2, 3, 3, 4, 6], rng))
    ]
    gap = between(4, 50, rng) - 5
    canvas = np.zeros((220, 130 * len(glyphs) + 100), np.uint8)
    stacked, left, top = rng.random() < 0.1, 10, 10
    for index, glyph in enumerate(glyphs):
        if stacked and index == len(glyphs) // 2:
            left, top = 10, top + 66 + int(rng.integers(25))
        rows, columns = glyph.shape
        y = top + int(rng.integers(-7, 8))
        place = canvas[y : y + rows, left : left + columns]
        np.maximum(place, glyph, out=place)
        # A 1 that touched its neighbour would look like a part of it.
        left += columns + int(max(gap, 7) if min(g.shape[1] for g in glyphs) < 24 else gap)
    return on_canvas(cropped(canvas))
