"""Sources of glyphs, each of which draws a new one, light on dark, every time it is called."""

from collections.abc import Callable, Sequence
from typing import TypeAlias, TypeVar

import cv2
import numpy as np
from numpy.random import Generator
from skimage.morphology import skeletonize

from inkdigit_engine.page import Pixels
from inkdigit_training.synthesis.strokes import CANVAS_SIDE, GLYPH_SIDE, Strokes, render, write

Draw: TypeAlias = Callable[[Generator], Pixels]
T = TypeVar("T")


def pick(options: Sequence[T], rng: Generator) -> T:
    return options[int(rng.integers(len(options)))]


def between(low: float, high: float, rng: Generator) -> float:
    """Return a number that is as likely to be in any one octave of the range as in another."""
    return float(low * (high / low) ** rng.random())


def draw_shape(shapes: Sequence[str], rng: Generator) -> Pixels:
    return render(write(pick(shapes, rng), rng), pen_width(rng))


def draw_trajectory(trajectories: Sequence[Strokes], rng: Generator) -> Pixels:
    return render(pick(trajectories, rng), pen_width(rng))


def draw_image(inks: Sequence[Pixels], rng: Generator) -> Pixels:
    """Return one of the cropped ink images, as it is or traced with another pen."""
    glyph = on_canvas(pick(inks, rng))
    choice = rng.random()
    if choice < 0.35:
        retraced = cv2.dilate(centre_line(glyph), _disk(pen_width(rng) + 1))
        return cv2.GaussianBlur(retraced, (3, 3), 0.7)
    if choice < 0.47:
        return cv2.dilate(glyph, _disk(int(rng.integers(2, 5))))
    return glyph


def centre_line(glyph: Pixels) -> Pixels:
    thinned = skeletonize(glyph > 90)  # type: ignore[no-untyped-call]
    return np.where(thinned, np.uint8(255), np.uint8(0))


def on_canvas(ink: Pixels) -> Pixels:
    """Return cropped ink at the size and place that `strokes.render` draws at."""
    scale = GLYPH_SIDE / max(ink.shape)
    width, height = (max(1, round(side * scale)) for side in ink.shape[::-1])
    fitted = cv2.resize(
        ink, (width, height), interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    )
    canvas = np.zeros((CANVAS_SIDE, CANVAS_SIDE), np.uint8)
    left, top = (CANVAS_SIDE - width) // 2, (CANVAS_SIDE - height) // 2
    gain = 255 / max(1, int(fitted.max()))
    canvas[top : top + height, left : left + width] = cv2.convertScaleAbs(fitted, alpha=gain)
    return canvas


def cropped(glyph: Pixels) -> Pixels:
    left, top, width, height = cv2.boundingRect(cv2.threshold(glyph, 40, 255, cv2.THRESH_BINARY)[1])
    return glyph[top : top + height, left : left + width] if width else glyph


def pen_width(rng: Generator) -> int:
    return int(between(1.0, 8.5, rng))


def _disk(width: int) -> Pixels:
    offsets = np.arange(width) - (width - 1) / 2
    return np.asarray(np.hypot(offsets[:, None], offsets) <= width / 2, np.uint8)
