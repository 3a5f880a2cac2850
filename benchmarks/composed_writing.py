"""Lines and sheets composed from real characters that no built-in line model was trained on."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeAlias

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from inkdigit_engine.page import Pixels
from inkdigit_training.sources.idx import read_idx_split
from inkdigit_training.sources.uci import read_pendigits
from tests.engine.reading.papers import amount, tilted
from tests.scenery import shot

Ink: TypeAlias = NDArray[np.float32]
"""From 0 for paper to 1."""
Hand: TypeAlias = dict[str, list[Ink]]
Sample: TypeAlias = tuple[Pixels, str]

_HEIGHT = 36
# For each sign: its class in `bhmsds`, its size, and how far down its middle is, in digit heights.
_SIGNS = {
    ".": ("dot", 0.14, 0.93),
    ",": ("slash", 0.4, 1.05),
    "-": ("minus", 0.6, 0.52),
    "/": ("slash", 1.35, 0.52),
}


def mnist_hands(data: Path) -> list[Hand]:
    """The test set doesn't say who wrote what, so each line mixes its writers."""
    images, labels = read_idx_split(data / "trainable" / "mnist", "t10k")
    return [{str(d): [image / np.float32(255) for image in images[labels == d]] for d in range(10)}]


def pendigits_hands(data: Path) -> list[Hand]:
    hands: dict[int, Hand] = defaultdict(lambda: defaultdict(list))
    for each in read_pendigits(data / "trainable" / "pendigits" / "pendigits-test.gz"):
        points = np.concatenate(each.strokes)
        low, scale = points.min(axis=0), 100 / np.ptp(points, axis=0).max()
        paths = [((stroke - low) * scale + 6).astype(np.int32) for stroke in each.strokes]
        canvas = cv2.polylines(np.zeros((112, 112), np.uint8), paths, False, (255,), 6)
        hands[each.writer][each.label].append(canvas / np.float32(255))
    return list(hands.values())


def signed_lines(data: Path, hands: Sequence[Hand], count: int, rng: Generator) -> Iterator[Sample]:
    """Yield amounts, dates and fractions, with photographed signs."""
    with np.load(data / "trainable" / "bhmsds" / "bhmsds.npz") as archive:
        images, labels = archive["images"], archive["labels"]
    signs = {
        sign: 1 - images[labels == name] / np.float32(255) for sign, (name, *_) in _SIGNS.items()
    }
    for _ in range(count):
        text, hand = amount(rng), hands[rng.integers(len(hands))]
        marks = np.zeros((3 * _HEIGHT, 12 * _HEIGHT), np.float32)
        x, gap = _HEIGHT // 2, rng.uniform(0.08, 0.35)
        for character in text:
            _, size, middle = _SIGNS.get(character, ("", 1, 0.5))
            choices = signs[character] if character in signs else hand[character]
            ink = _sized(choices[rng.integers(len(choices))], size * rng.uniform(0.9, 1.1))
            if character == ",":
                # A comma is small, but its pen is not.
                ink = cv2.dilate(ink, np.ones((2, 2), np.uint8))
                ink /= ink.max()
            _place(marks, ink, x, (1 + middle + rng.normal(0, 0.03)) * _HEIGHT)
            x += ink.shape[1] + round(gap * _HEIGHT * rng.uniform(0.6, 1.4))
        yield shot(tilted(marks[:, : x + _HEIGHT // 2], rng.uniform(-3, 3)), rng), text


def burmese_hands(data: Path) -> list[Hand]:
    """Return the digits of each photographed sheet, at their own size and faintness."""
    hands: dict[str, Hand] = defaultdict(lambda: defaultdict(list))
    for path in sorted((data / "evaluate-only" / "burmese-photos").glob("*/*.png")):
        grey = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE).astype(np.float32)
        ink = np.clip(1 - grey / np.median(grey), 0, 1)
        hands[path.name.split("_x")[0]][path.parent.name].append(ink)
    return [hand for hand in hands.values() if len(hand) == 10]


def shuffled(hands: Sequence[Hand], rows: int, count: int, rng: Generator) -> Iterator[Sample]:
    """Yield pages of rows of the ten digits in any order, spaced as they are on the real sheets."""
    for _ in range(count):
        hand, lines = hands[rng.integers(len(hands))], []
        marks = np.zeros((40 + 105 * rows, 1000), np.float32)
        for row in range(rows):
            lines.append("".join(map(str, rng.permutation(10))))
            x, y = 30.0, 72.0 + 105 * row
            for place, digit in enumerate(lines[-1]):
                ink = hand[digit][rng.integers(len(hand[digit]))]
                _place(marks, ink, round(x), y + 8 * np.sin(place / 2 + row) + rng.normal(0, 3))
                x += max(ink.shape[1], rng.uniform(60, 90))
        if rows > 1:
            marks = tilted(marks, rng.uniform(-4, 4))
        light = np.linspace(1, rng.uniform(0.6, 1), 1000, dtype=np.float32)[None]
        yield shot(marks, rng, light, contrast=(1, 1), grain=1), "\n".join(lines)


def _sized(ink: Ink, size: float) -> Ink:
    left, top, width, height = cv2.boundingRect((ink > 0.2).astype(np.uint8))
    scale = size * _HEIGHT / max(width, height)
    shape = max(2, round(width * scale)), max(2, round(height * scale))
    interpolation = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    return cv2.resize(
        ink[top : top + height, left : left + width], shape, None, 0, 0, interpolation
    )


def _place(marks: Ink, ink: Ink, left: int, middle: float) -> None:
    top = max(0, round(middle - ink.shape[0] / 2))
    place = marks[top : top + ink.shape[0], left : left + ink.shape[1]]
    np.maximum(place, ink[: place.shape[0], : place.shape[1]], out=place)
