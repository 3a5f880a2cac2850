"""Pen paths: a notation for them, the variety of a hand, and their rendering."""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import TypeAlias

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from inkdigit_engine.page import Pixels

Points: TypeAlias = NDArray[np.float64]
Strokes: TypeAlias = Sequence[Points]

GLYPH_SIDE = 56
CANVAS_SIDE = 88


def write(shape: str, rng: Generator, unsteadiness: float = 1.0) -> Strokes:
    """Return one hand's rendering of a shape.

    A shape lists points as `x,y`, with y down and the height about 100, and a smooth curve goes
    through them. `|` after a point makes it a corner, and `;` lifts the pen.
    """
    strokes = []
    spread = unsteadiness * rng.uniform(1, 4.2)
    for points, freedom, corners in _parsed(shape):
        moved = points + rng.normal(0, spread, points.shape) * freedom
        moved += rng.normal(0, spread / 2, 2)
        if len(points) > 3 and rng.random() < 0.15:
            corners = [0, len(points) - 1]  # A quick hand rounds its corners.
        runs = [moved[start : end + 1] for start, end in pairwise(corners)]
        path = np.concatenate([spline(run) for run in runs])
        first, last = (rng.random(2) < 0.2).astype(int)
        strokes.append(path[first : len(path) - last] if len(path) > 12 else path)
    return strokes


def with_flicks(strokes: Strokes, rng: Generator) -> Strokes:
    """Return `write`'s strokes from a pen that is sometimes down too early, or lifted too late."""
    flicked = list(strokes)
    early, late, between = rng.random(3).tolist()
    if early < 0.1:
        flicked[0] = _run_on(flicked[0][::-1], -1, rng)[::-1]
    if late < 0.12:
        flicked[-1] = _run_on(flicked[-1], 1, rng)
    if between < 0.12 and len(flicked) == 2:
        return [np.concatenate(flicked)]
    return flicked


def with_loops(strokes: Strokes, rng: Generator) -> Strokes:
    """Return `write`'s strokes from a pen that goes round some sharp corners, and does not stop."""
    return [_looped(stroke, rng) for stroke in strokes]


def _looped(stroke: Points, rng: Generator) -> Points:
    path = stroke[:, 0] + 1j * stroke[:, 1]
    path = path[np.abs(np.diff(path, prepend=np.inf)) > 1e-6]
    steps = np.diff(path)
    turns = np.angle(steps[1:] / steps[:-1])
    corners = [at for at in np.flatnonzero(np.abs(turns) > 1.7) + 1 if 3 <= at < len(path) - 3]
    for at in corners[::-1][:1] if rng.random() < 0.5 else corners[:1]:
        outward = np.exp(1j * np.angle(steps[at - 1])) - np.exp(1j * np.angle(steps[at]))
        outward *= rng.uniform(5, 13) / abs(outward)
        aside = 1j * np.sign(turns[at - 1]) * rng.uniform(0.6, 1.1)
        loop = path[at] + outward * np.array([aside - 0.3, 0.7, -aside - 0.3])
        through = np.array([path[at - 3], *loop, path[at + 3]])
        curve = spline(np.stack([through.real, through.imag], axis=1)) @ [1, 1j]
        path = np.concatenate([path[: at - 3], curve, path[at + 4 :]])
    return np.stack([path.real, path.imag], axis=1)


def _run_on(stroke: Points, side: int, rng: Generator) -> Points:
    heading = stroke[-1] - stroke[-2]
    ahead = stroke[-1] + heading * rng.uniform(1, 6) / (np.hypot(*heading) + 1e-6)
    end = ahead + np.array([side * rng.uniform(3, 15), rng.normal(-4 * side, 6)])
    return np.concatenate([stroke, spline(np.array([stroke[-1], ahead, end]))])


def spline(points: Points) -> Points:
    """Return a Catmull-Rom curve through `points`."""
    return _spline_weights(len(points)) @ points


def render(strokes: Strokes, width: int) -> Pixels:
    """Return the strokes, light on dark, `GLYPH_SIDE` across in the middle of the canvas."""
    everything = np.concatenate(strokes)
    low, high = everything.min(axis=0), everything.max(axis=0)
    scale = (GLYPH_SIDE - width) / max(float((high - low).max()), 1e-6)
    sixteenths = [
        (((stroke - (low + high) / 2) * scale + CANVAS_SIDE / 2) * 16).astype(np.int32)
        for stroke in strokes
    ]
    canvas = np.zeros((CANVAS_SIDE, CANVAS_SIDE), np.uint8)
    cv2.polylines(canvas, sixteenths, False, (255,), width, cv2.LINE_AA, shift=4)
    return canvas


@cache
def _parsed(shape: str) -> list[tuple[Points, Points, list[int]]]:
    strokes = []
    for stroke in shape.split(";"):
        words = stroke.split()
        points = np.array([word.rstrip("|").split(",") for word in words], np.float64)
        corners = [index for index, word in enumerate(words) if word.endswith("|")]
        # Points close together move less, or small loops would turn inside out.
        spacing = np.linalg.norm(np.gradient(points, axis=0), axis=1, keepdims=True)
        strokes.append((points, np.clip(spacing / 28, 0.3, 1.2), [0, *corners, len(words) - 1]))
    return strokes


@cache
def _spline_weights(count: int) -> Points:
    t = np.linspace(0, 1, 8, endpoint=False)[:, None]
    basis = np.array([[0, 2, 0, 0], [-1, 0, 1, 0], [2, -5, 4, -1], [-1, 3, -3, 1]]) / 2
    span = (t ** np.arange(4)) @ basis
    each = np.eye(count)
    spans = [span @ each[np.clip(np.arange(i - 1, i + 3), 0, count - 1)] for i in range(count - 1)]
    return np.concatenate([*spans, each[-1:]])
