"""Photographs a digit's ink on printed paper or in poor light. Training draws other scenes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from inkdigit_engine.page import Pixels

Levels: TypeAlias = NDArray[np.float32]
"""From 0 for paper to 1."""

_PENS = [(20, 20, 25), (25, 45, 140), (90, 90, 95), (170, 30, 40), (20, 20, 25)]
_PRINTS = [(70, 120, 210), (0, 0, 0), (60, 160, 170), (110, 90, 170)]
# Lines are drawn this many times larger, so that they can be thinner than a pixel.
_ZOOM = 3


@dataclass(frozen=True)
class Layout:
    """The ink in its frame."""

    marks: Levels
    centre: NDArray[np.float64]
    extent: NDArray[np.float64]

    @property
    def size(self) -> float:
        return float(self.extent.max())


Scene: TypeAlias = Callable[[Levels, int], Pixels]
"""Given ink and a seed. With one seed, every scene has the same pen, paper and size of digit."""


def clean(ink: Levels, seed: int) -> Pixels:
    return _photo(_laid_out(ink, seed), seed)


def ruled(ink: Levels, seed: int) -> Pixels:
    layout, rng = _laid_out(ink, seed), _own(seed)
    lines = _ruling(layout, rng.uniform(0.55, 1.6), rng)
    if rng.random() < 0.2:
        x = rng.choice([-1, 1]) * rng.uniform(0.45, 0.9)
        lines.append(np.array([(x, -6), (x, 6)]))
    return _photo(layout, seed, _printed(layout, lines, rng, (0.2, 0.9)))


def squared(ink: Levels, seed: int) -> Pixels:
    layout, rng = _laid_out(ink, seed), _own(seed)
    pitch = rng.uniform(0.22, 1.1)
    lines = _ruling(layout, pitch, rng) + [line[:, ::-1] for line in _ruling(layout, pitch, rng)]
    return _photo(layout, seed, _printed(layout, lines, rng, (0.2, 0.75)))


def boxed(ink: Levels, seed: int) -> Pixels:
    """One box, or a cell of a comb or a table. The digit may touch it."""
    layout, rng = _laid_out(ink, seed, least_margin=0.42), _own(seed)
    half = np.maximum(layout.extent / layout.size / 2, (0.3, 0.4))
    (left, top), (right, bottom) = (side * (half + rng.uniform(0, 0.3, 2)) for side in (-1, 1))
    across, down = [(0, 0), (0, 0), (0, 0), (6, 0), (6, 6)][rng.integers(5)]
    lines = [np.array([(left - across, y), (right + across, y)]) for y in (top, bottom)]
    lines += [np.array([(x, top - down), (x, bottom + down)]) for x in (left, right)]
    return _photo(layout, seed, _printed(layout, lines, rng, (0.5, 1), heaviest=0.04))


def shadowed(ink: Levels, seed: int) -> Pixels:
    """The edge of a shadow, the corner of a phone's, or a hand's, falls on or near the digit."""
    layout, rng = _laid_out(ink, seed), _own(seed)
    y, x = np.indices(layout.marks.shape, np.float32)
    x, y = np.stack([x, y]) - layout.centre[:, None, None].astype(np.float32)
    angle, (one, other) = rng.uniform(0, 2 * np.pi), rng.uniform(-0.5, 0.5, 2)
    along = (x * np.cos(angle) + y * np.sin(angle)) / layout.size + one
    beside = (y * np.cos(angle) - x * np.sin(angle)) / layout.size + other
    depth = [along, np.minimum(along, beside), 1 - np.hypot(along - 1, beside)][rng.integers(3)]
    shade = (1 + np.tanh(depth / _between(0.02, 0.5, rng))) / 2
    return _photo(layout, seed, (1 - rng.uniform(0.25, 0.65) * shade[..., None]).astype(np.float32))


def small(ink: Levels, seed: int) -> Pixels:
    """The digit is 3 to 10% of the frame's width, anywhere in it."""
    layout, rng = _laid_out(ink, seed), _own(seed)
    width = min(1200, round(layout.size / rng.uniform(0.03, 0.1)))
    spare = np.maximum(0, np.array([width * 3 // 4, width]) - layout.marks.shape)
    before = (spare * rng.random(2)).astype(int)
    marks = np.pad(layout.marks, np.stack([before, spare - before], axis=1))
    light = np.linspace(1, rng.uniform(0.65, 1), marks.shape[1], dtype=np.float32)[None, :, None]
    return _photo(Layout(marks, layout.centre + before[::-1], layout.extent), seed, light)


SCENES: list[Scene] = [clean, ruled, squared, boxed, shadowed, small]


def _own(seed: int) -> Generator:
    return np.random.default_rng([seed, 1])


def _between(low: float, high: float, rng: Generator) -> float:
    return float(low * (high / low) ** rng.random())


def _laid_out(ink: Levels, seed: int, least_margin: float = 0.15) -> Layout:
    rng = np.random.default_rng(seed)
    size = _between(30, 130, rng)
    shape = np.maximum(1, np.round(np.array(ink.shape) * size / max(ink.shape))).astype(int)
    interpolation = cv2.INTER_AREA if size < max(ink.shape) else cv2.INTER_CUBIC
    sized = cv2.resize(ink, shape[::-1].tolist(), interpolation=interpolation).clip(0, 1)
    margins = rng.uniform(0.6, 1.4, (2, 2)) * _between(0.2, 1, rng)
    pads = (np.maximum(margins, least_margin) * size + (size - shape[:, None]) / 2).astype(int)
    return Layout(np.pad(sized, pads), (pads[:, 0] + shape / 2)[::-1], shape[::-1].astype(float))


def _ruling(layout: Layout, pitch: float, rng: Generator) -> list[NDArray[np.float64]]:
    reach = max(layout.marks.shape) / layout.size
    places = np.arange(-reach - rng.uniform(0, pitch), reach, pitch)
    return [np.array([(-reach, y), (reach, y)]) for y in places]


def _printed(
    layout: Layout,
    lines: list[NDArray[np.float64]],
    rng: Generator,
    strength: tuple[float, float],
    heaviest: float = 0.028,
) -> Levels:
    """Return the light that passes lines, given in digit sizes from the digit's centre."""
    points = np.stack([np.linspace(start, end, 25) for start, end in lines])
    turn = rng.normal(0, 0.04)
    points = points @ np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]])
    # Perspective, and the curl of a page.
    points /= 1 + (points @ rng.normal(0, 0.012, 2))[..., None]
    points[..., 1] += rng.normal(0, 0.006) * points[..., 0] ** 2
    rows, columns = layout.marks.shape
    canvas = np.zeros((_ZOOM * rows, _ZOOM * columns), np.uint8)
    paths = (_ZOOM * (points * layout.size + layout.centre)).astype(np.int32)
    width = max(1, round(_ZOOM * layout.size * _between(0.008, heaviest, rng)))
    cv2.polylines(canvas, list(paths), False, (255,), width)
    cover = cv2.resize(canvas, (columns, rows), interpolation=cv2.INTER_AREA)
    return _passed(cover * np.float32(rng.uniform(*strength) / 255), _PRINTS[rng.integers(4)])


def _passed(cover: Levels, colour: tuple[int, int, int]) -> Levels:
    light: Levels = 1 - cover[..., None] * (1 - np.array(colour, np.float32) / 255)
    return light


def _photo(layout: Layout, seed: int, light: Levels | float = 1.0) -> Pixels:
    rng = np.random.default_rng([seed, 2])
    paper = (rng.uniform(165, 245) * rng.uniform(0.93, 1.03, 3)).astype(np.float32)
    pen = _passed(layout.marks * np.float32(rng.uniform(0.6, 1)), _PENS[rng.integers(len(_PENS))])
    scene = cv2.GaussianBlur(pen * (paper * light), (3, 3), rng.uniform(0.3, 0.9))
    scene += rng.uniform(1, 4) * rng.standard_normal((*layout.marks.shape, 1), np.float32)
    return scene.clip(0, 255).astype(np.uint8)
