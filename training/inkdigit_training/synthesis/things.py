"""Pictures with no writing in them, made of what photos of other things are made of."""

import cv2
import numpy as np
from numpy.random import Generator

from inkdigit_engine.page import Pixels
from inkdigit_training.synthesis.glyphs import between, pick
from inkdigit_training.synthesis.hand import Levels, smooth_noise


def picture_of_things(rng: Generator) -> Pixels:
    """Return clouds or gravel, most often with things in front."""
    shape = tuple(rng.integers(24, 110, 2).tolist())
    octaves = [smooth_noise(shape, knots, rng) * rng.random() ** 2 for knots in (3, 6, 12, 24, 60)]
    field: Levels = np.asarray(np.sum(octaves, axis=0), np.float32)
    if rng.random() < 0.8:
        field *= between(0.05, 1, rng)
        for add in pick([[_heap], [_heap], [_wall], [_ball], [_heap, _rods], [_ball, _heap]], rng):
            add(field, rng)
        field = cv2.GaussianBlur(field, (0, 0), between(0.4, 2, rng))
    if rng.random() < 0.3:
        field = np.tanh(3 * field + rng.normal(0, 2))
    return np.asarray(np.clip(128 + field * between(10, 90, rng), 0, 255), np.uint8)


def _heap(field: Levels, rng: Generator) -> None:
    """Add flat shapes that hide each other."""
    size = np.array(field.shape[::-1])
    for _ in range(round(between(1, 16, rng))):
        shade = (rng.normal(0, 1.5),)
        if rng.random() < 0.5:
            corners = rng.uniform(-0.1, 1.1, (rng.integers(3, 6), 2)) * size
            cv2.fillPoly(field, [corners.astype(np.int32)], shade)
        else:
            middle, axes = rng.uniform(-0.2, 1.2, 2) * size, rng.uniform(0.15, 1.3, 2) * size
            cv2.ellipse(field, (middle.tolist(), axes.tolist(), rng.uniform(0, 180)), shade, -1)


def _rods(field: Levels, rng: Generator) -> None:
    """Add wires, branches or struts."""
    size = np.array(field.shape[::-1])
    for _ in range(rng.integers(3, 10)):
        ends = (rng.uniform(-0.4, 1.4, (2, 2)) * size).astype(np.int32)
        cv2.polylines(field, [ends], False, (rng.normal(0, 2),), int(rng.integers(1, 4)))


def _wall(field: Levels, rng: Generator) -> None:
    """Add the joints of bricks or tiles."""
    y, x = np.indices(field.shape, np.float32)
    turn = pick([0, np.pi / 2], rng) + rng.normal(0, 0.15)
    course = between(0.15, 0.6, rng) * max(field.shape)
    down = (y * np.cos(turn) + x * np.sin(turn)) / course + rng.random()
    along = (x * np.cos(turn) - y * np.sin(turn)) / course / rng.uniform(1, 3.5) + rng.random()
    joint = rng.uniform(0.06, 0.2)
    field += rng.normal(0, 2) * ((down % 1 < joint) | ((along + down // 1 / 2) % 1 < joint / 2))


def _ball(field: Levels, rng: Generator) -> None:
    """Add a lamp, a coin or a drop, with a soft glow or shadow around it."""
    y, x = np.indices(field.shape, np.float32)
    row, column = rng.uniform(0.15, 0.85, 2) * field.shape
    distance = np.hypot(y - row, (x - column) * rng.uniform(0.8, 1.25))
    distance /= rng.uniform(0.1, 0.4) * min(field.shape)
    around = -rng.uniform(-0.5, 0.7) * np.exp((1 - distance) * rng.uniform(1, 4))
    field += pick([-1, 1], rng) * rng.uniform(1, 3) * np.where(distance < 1, 1, around)
