"""Pictures of one line of writing, as a page's layout cuts them out."""

from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np
from numpy.random import Generator

from inkdigit_engine.page import Pixels
from inkdigit_engine.preprocessing.line import HEIGHT, MARGIN
from inkdigit_engine.reading.spelling import OTHER
from inkdigit_training.synthesis.glyphs import between, pick
from inkdigit_training.synthesis.hand import Levels, smooth_noise
from inkdigit_training.synthesis.line_writing import Alphabet, random_hand, written
from inkdigit_training.synthesis.scenes import exposed
from inkdigit_training.synthesis.strokes import Strokes, spline

LONGEST = 10
_ZOOM = 3
ROWS = 48
_CLOSINGS = ["", "", "", "", "-", ".-", ".-", ",-", "=", ".=", "."]


def random_text(digits: Sequence[str], rng: Generator) -> str:
    """Return more text than a training line holds. Any order is possible: no format is assumed."""
    other = pick([0.0] * 14 + [0.2, 1.0], rng)
    signs = pick([0.0, 0.08, 0.2, 0.3], rng)
    zeros = pick([0.0, 0.0, 0.15, 0.5], rng)
    text = ""
    for _ in range(LONGEST):
        if rng.random() < other:
            text += OTHER
        elif rng.random() < (signs if text[-1:].isdigit() else signs / 3):
            text += pick("......,,,,---///:+=" if text else "---..+", rng)
        elif text[-1:].isdigit() and rng.random() < 0.07:
            text += text[-1]
        else:
            text += digits[0] if rng.random() < zeros else pick(digits, rng)
    if rng.random() < 0.25:
        text = text[: rng.integers(1, 7)] + pick(_CLOSINGS, rng)
    return text


def line_picture(text: str, alphabet: Alphabet, width: int, rng: Generator) -> tuple[Pixels, str]:
    """Return a picture of as much of `text` as fits a tile `width` wide, and that text."""
    hand = random_hand(rng)
    tilt = rng.normal(0, 0.022)
    turn = np.array([[1, tilt], [-tilt, 1]])
    fill = rng.uniform(0.7, 0.97) if rng.random() < 0.85 else rng.uniform(0.55, 0.7)
    level = written(text, alphabet, hand, (width - 4 * MARGIN) / HEIGHT / fill, rng)
    characters = [[stroke @ turn for stroke in strokes] for strokes in level]
    points = [np.concatenate(strokes) for strokes in characters]
    lows = np.minimum.accumulate([each.min(axis=0) for each in points])
    highs = np.maximum.accumulate([each.max(axis=0) for each in points])
    scales = fill * ROWS / np.maximum((highs - lows)[:, 1], 0.8)
    columns = (width - 2 * MARGIN) * ROWS // HEIGHT
    start = rng.uniform(0, 0.25) * ROWS
    count = max(1, int(np.cumprod((highs - lows)[:, 0] * scales + start < columns - 1).sum()))
    low, size, scale = lows[count - 1], (highs - lows)[count - 1], scales[count - 1]
    corner = np.array([start, (ROWS - size[1] * scale) * rng.uniform(0.15, 0.85)])
    placed = [
        [(stroke - low) * scale + corner for stroke in strokes] for strokes in characters[:count]
    ]
    shape = ROWS, min(columns, int(start + size[0] * scale + rng.uniform(0.02, 0.4) * ROWS) + 1)

    pen = max(1, round(between(0.025, 0.15 if hand.gap > 0.15 else 0.1, rng) * scale * _ZOOM))
    strokes = [stroke for character in placed for stroke in character]
    if rng.random() < 0.12:
        # The feet or the heads of the next row.
        shift = (
            rng.uniform(-20, 20),
            pick([-1, 1], rng) * (ROWS + size[1] * scale) * rng.uniform(0.42, 0.5),
        )
        strokes += [stroke + shift for stroke in strokes[:: pick([1, 2, 3], rng)]]
    nib = pick([0, 0, 0, pen // 2], rng)
    marks = _inked(strokes, shape, pen - nib // 2, nib)
    marks /= max(float(marks.max()), 1e-3)
    if hand.joins and (trails := _trails(text, placed, rng)):
        hairline = max(1, round(pen * rng.uniform(0.4, 1)))
        marks = np.maximum(marks, _inked(trails, shape, hairline) * rng.uniform(0.35, 1))
    if rng.random() < 0.6:
        marks *= np.clip(
            0.82 + rng.uniform(0.05, 0.2) * smooth_noise(shape, int(rng.integers(4, 16)), rng),
            0.25,
            1,
        )
    if rng.random() < 0.1:
        marks *= np.clip(smooth_noise(shape, 40, rng) + rng.uniform(1.1, 1.9), 0, 1)
    return photographed(marks, placed if hand.gap > 0.2 else [], rng), text[:count]


def photographed(marks: Levels, boxed: Sequence[Strokes], rng: Generator) -> Pixels:
    """Return the marks on paper that may be patterned or ruled, with a comb around `boxed`."""
    shape = marks.shape
    if rng.random() < 0.45:
        marks = 1 - (1 - marks) * (1 - _pattern(shape, rng))
    if rng.random() < 0.4:
        marks = np.maximum(marks, _rules(shape, boxed, rng))
    blur = rng.uniform(0.3, 1.0) if rng.random() < 0.92 else rng.uniform(1, 2)
    return exposed(cv2.GaussianBlur(marks, (0, 0), blur), rng)


def _trails(text: str, characters: Sequence[Strokes], rng: Generator) -> Strokes:
    """Return what a pen that is barely lifted leaves on its way from one digit to the next."""
    trails = []
    for index, (before, after) in enumerate(pairwise(characters)):
        start, end = before[-1][-1], after[0][0]
        if text[index : index + 2].isdecimal() and end[0] > start[0] and rng.random() < 0.4:
            bend = (start + end) / 2 + rng.normal(0.06, 0.07, 2) * np.hypot(*(end - start))
            trail = spline(np.array([start, bend, end]))
            # It may leave the paper half way, or come down there.
            trails.append(pick([trail, trail, trail[:8], trail[-8:]], rng))
    return trails


def _inked(strokes: Strokes, shape: tuple[int, int], pen: int, nib: int = 0) -> Levels:
    """A `nib` adds to the width of strokes that run down."""
    canvas = np.zeros((shape[0] * _ZOOM, shape[1] * _ZOOM), np.uint8)
    paths = [(stroke * _ZOOM).astype(np.int32) for stroke in strokes]
    cv2.polylines(canvas, paths, False, (255,), pen)
    if nib:
        cv2.dilate(canvas, np.ones((1, nib + 1), np.uint8), canvas)
    return cv2.resize(canvas, shape[::-1], interpolation=cv2.INTER_AREA) * np.float32(1 / 255)


def _pattern(shape: tuple[int, int], rng: Generator) -> Levels:
    """Return security printing: families of fine wavy lines, or a screen of dots."""
    y, x = np.indices(shape, np.float32)
    waves = []
    for _ in range(rng.integers(1, 4)):
        angle, period = rng.uniform(0, np.pi), between(2.5, 10, rng)
        across = x * np.float32(np.cos(angle)) + y * np.float32(np.sin(angle))
        phase = across + between(0.5, 9, rng) * smooth_noise(shape, 3, rng)
        waves.append(
            (0.5 + 0.5 * np.sin(phase * np.float32(2 * np.pi / period))) ** pick([1, 2, 2], rng)
        )
    pattern = np.prod(waves, axis=0) if rng.random() < 0.25 else np.max(waves, axis=0)
    strengths: Levels = pattern * np.float32(between(0.08, 0.42, rng))
    return strengths


def _rules(shape: tuple[int, int], boxed: Sequence[Strokes], rng: Generator) -> Levels:
    """Return lines to write on, a grid, or the walls of a comb between the `boxed` characters."""
    rows, columns = shape
    rise = rng.normal(0, 0.012) * columns
    heights = [rng.uniform(0.74, 1) * rows] if rng.random() < 0.8 else []
    heights += [rng.uniform(0, 0.15) * rows] if rng.random() < 0.35 else []
    places: list[float] = []
    top, strength, kind = 0.0, between(0.25, 1, rng), rng.random()
    if kind < 0.2:
        step, strength = rng.uniform(0.4, 1.1) * rows, between(0.12, 0.55, rng)
        heights = np.arange(rng.uniform(0, step), rows, step).tolist()
        places = np.arange(rng.uniform(0, step), columns, step).tolist() if kind < 0.13 else []
    elif kind < 0.6 and boxed:
        spans = [np.concatenate(strokes)[:, 0] for strokes in boxed]
        places = [(one.max() + other.min()) / 2 for one, other in pairwise(spans)]
        heights, top = (
            [rng.uniform(0, 0.06) * rows, rng.uniform(0.94, 1) * rows],
            pick([0, 0, 0.65], rng) * rows,
        )
        heights = heights[1:] if top else heights
    lines = [np.array([(0, y), (columns, y + rise)]) for y in heights]
    lines += [np.array([(x, top), (x, rows)]) for x in places]
    return _inked(lines, shape, int(rng.integers(2, 5))) * np.float32(strength)
