"""Puts writing in the pictures that people make of it: drawings, scans and photos."""

import math

import cv2
import numpy as np
from numpy.random import Generator

from inkdigit_engine.page import Pixels
from inkdigit_engine.result import Box
from inkdigit_training.synthesis.glyphs import between
from inkdigit_training.synthesis.hand import Levels, smooth_noise


def drawing(ink: Pixels, rng: Generator) -> tuple[Pixels, Box]:
    """Return `ink` on a plain ground, as a canvas or a cleaned scan has it, and its box there."""
    ink = _resized(ink, between(13, 60, rng))
    if rng.random() < 0.15:
        # A paint program or a fax has no greys.
        level = rng.uniform(0.2, 0.45) * int(ink.max())
        ink = cv2.threshold(ink, level, 255, cv2.THRESH_BINARY)[1]
    tight = rng.random() < 0.12
    image, box = _framed(ink, 0 if tight else 0.25, rng)
    if rng.random() < 0.3:
        image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.01, 0.04) * max(ink.shape))
    if rng.random() < 0.25:
        image = cv2.convertScaleAbs(
            image, alpha=rng.uniform(1, 2.2) * 255 / max(1, int(image.max()))
        )
    return image, box


def photo(ink: Pixels, rng: Generator, softest: float = 0.045) -> tuple[Pixels, Box]:
    """Return `ink` on real paper under real light, and its box there.

    `softest` is the worst blur, as a share of the writing's size.
    """
    size = between(17, 60, rng)
    image, box = _framed(_resized(ink, size), between(0.08, 0.7, rng), rng)
    marks: Levels = image.astype(np.float32) / max(1, int(image.max()))
    if rng.random() < 0.35:
        marks = np.maximum(marks, _printing(image.shape, box, rng))
    if rng.random() < 0.2:
        marks = np.maximum(marks, _specks(image.shape, rng))
    marks = cv2.GaussianBlur(marks, (0, 0), max(0.3, size * softest * rng.random() ** 1.5))
    return exposed(marks, rng), box


def exposed(marks: Levels, rng: Generator) -> Pixels:
    """Return marks as a camera sees them: dark on unevenly lit paper, with grain."""
    contrast = between(0.12, 0.95, rng)
    light = 1 + contrast * rng.uniform(0, 0.12) * smooth_noise(marks.shape, 2, rng)
    if rng.random() < 0.2:
        edge = np.tanh(smooth_noise(marks.shape, 2, rng) * between(1.5, 12, rng))
        light *= 1 - rng.uniform(0.05, 0.22) * (1 + edge)
    paper = rng.uniform(120, 250)
    scene = paper * light * (1 - contrast * marks / max(float(marks.max()), 1e-3))
    grain: Levels = rng.standard_normal(marks.shape, np.float32)
    if rng.random() < 0.5:
        grain = 2 * cv2.GaussianBlur(grain, (3, 3), 0.8)
    scene += grain * paper * contrast * between(0.005, 0.05, rng)
    pixels: Pixels = np.clip(scene, 0, 255).astype(np.uint8)
    if rng.random() < 0.3:
        _, jpeg = cv2.imencode(
            ".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(40, 95))]
        )
        pixels = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE), np.uint8)
    return pixels


def _resized(ink: Pixels, size: float) -> Pixels:
    # Several characters side by side keep the height of one.
    scale = size / max(ink.shape[0], ink.shape[1] / 1.5)
    width, height = (max(1, round(side * scale)) for side in ink.shape[::-1])
    resized: Pixels = cv2.resize(ink, (width, height), interpolation=cv2.INTER_AREA)
    return resized


def _framed(ink: Pixels, margin: float, rng: Generator) -> tuple[Pixels, Box]:
    rows, columns = ink.shape
    top, bottom, left, right = (
        (rng.uniform(0.4, 1.4, 4) * margin * max(rows, columns)).astype(int).tolist()
    )
    if rng.random() < 0.7 or 3 * columns < rows:
        squaring = max(0, rows - columns) // 2
        left, right = left + squaring, right + squaring
    image: Pixels = cv2.copyMakeBorder(
        ink, top, bottom, left, right, cv2.BORDER_CONSTANT, value=(0,)
    )
    return image, Box(left, top, columns, rows)


def _printing(shape: tuple[int, ...], box: Box, rng: Generator) -> Levels:
    """Return ruled lines, a grid, or some sides of a form's box."""
    size = max(box.width, box.height)
    far = 2 * max(shape)
    kind = rng.random()
    if kind < 0.6:
        spacing = size * rng.uniform(0.5, 1.6)
        places = np.arange(-rng.uniform(0, spacing), max(shape) + spacing, spacing)
        lines = [[(-far, y), (far, y)] for y in places]
        if kind < 0.3:
            lines += [[(x, -far), (x, far)] for x in places + rng.uniform(0, spacing)]
    else:
        gaps = rng.uniform(-0.03, 0.3, 4) * size
        spare = max(0, box.height * 0.75 - box.width) / 2
        left, right = box.left - spare - gaps[0], box.left + box.width + spare + gaps[1]
        top, bottom = box.top - gaps[2], box.top + box.height + gaps[3]
        lines = [
            [(left, bottom), (right, bottom)],
            [(left, top), (left, bottom)],
            [(right, top), (right, bottom)],
            [(left, top), (right, top)],
        ][: 4 if kind < 0.9 else 3 if kind < 0.95 else 1]
    turn = rng.normal(0, 0.035)
    rotation = np.array([[math.cos(turn), math.sin(turn)], [-math.sin(turn), math.cos(turn)]])
    centre = np.array(shape[::-1]) / 2
    ends = (((np.array(lines) - centre) @ rotation + centre) * 16).astype(np.int32)
    canvas = np.zeros(shape, np.uint8)
    cv2.polylines(canvas, list(ends), False, (255,), 1, cv2.LINE_AA, shift=4)
    return canvas * np.float32(between(0.15, 1, rng) / 255)


def _specks(shape: tuple[int, ...], rng: Generator) -> Levels:
    canvas = np.zeros(shape, np.float32)
    for _ in range(rng.integers(1, 5)):
        place = int(rng.integers(shape[1])), int(rng.integers(shape[0]))
        cv2.circle(canvas, place, int(rng.integers(0, 2)), (rng.uniform(0.3, 1),), cv2.FILLED)
    return canvas
