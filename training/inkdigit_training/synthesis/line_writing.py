"""Writes a run of characters in one hand: one slant and pen, uneven size and spacing."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import TypeAlias

import numpy as np
from numpy.random import Generator

from inkdigit_engine.reading.spelling import OTHER, SIGNS
from inkdigit_training.synthesis.glyphs import between, pick
from inkdigit_training.synthesis.strokes import Points, Strokes, spline, write

Path: TypeAlias = Callable[[Generator], Strokes]
Alphabet: TypeAlias = Mapping[str, Sequence[Path]]
"""For each digit and for `OTHER`, the sources of its pen paths."""

_DOTS = ["0,0 60,100", "0,60 100,0", "0,0 100,10", "50,0 0,50 50,100 100,50 50,0"]
_DASHES = ["0,0 50,0 100,0"] * 2 + ["0,8 50,2 100,0", "0,34 44,12 100,0", "0,22 54,20 100,0"]
_EQUALS = [
    "0,0 100,0; 0,36 100,36",
    "0,0 80,-4; 10,44 100,40",
    "0,14 90,0; 24,74 70,66",
    "10,10 60,0; 0,70 100,50",
    "0,6 80,0| 20,52| 100,44",
]
# A sign's shapes, then the ranges of its size and of its middle's depth, in digit heights.
_SIGNS = {
    ".": (_DOTS, (0.03, 0.12), (0.68, 1.02)),
    ",": (["40,0 30,50 0,100", "10,0 36,14 30,56 0,100", "14,0 0,100"], (0.24, 0.5), (0.98, 1.14)),
    "-": (_DASHES, (0.25, 1.2), (0.35, 0.9)),
    "/": (["46,0 22,50 0,100", "70,0 34,50 0,100"], (1.3, 1.65), (0.5, 0.64)),
    ":": (["0,0 8,8; 0,92 8,100"], (0.35, 0.6), (0.45, 0.65)),
    "+": (["50,0 50,100; 0,50 100,50"], (0.45, 0.7), (0.42, 0.6)),
    "=": (_EQUALS, (0.25, 0.9), (0.1, 0.85)),
}


@dataclass(frozen=True)
class Hand:
    slant: float
    width: float
    gap: float
    unevenness: float
    joins: float
    """How often the pen stays down from one digit to the next."""
    zero: float
    """The height of its zeros, which a quick hand makes small and flat."""
    opening: float
    """The height of its first character, beside the others'."""
    tucks: float
    """How often a digit is begun under the flag, or over the tail, of the one before."""


def random_hand(rng: Generator) -> Hand:
    hurried = rng.random() < 0.55
    return Hand(
        slant=rng.normal(0.25, 0.25) if hurried else rng.normal(0.03, 0.13),
        width=math.exp(rng.normal(0.16, 0.26) if hurried else rng.normal(0.08, 0.17)),
        gap=rng.uniform(-0.05, 0.26) if hurried or rng.random() < 0.4 else between(0.15, 1.1, rng),
        unevenness=rng.uniform(0.05, 0.17) if hurried else rng.uniform(0.02, 0.09),
        joins=pick([0, 0.1, 0.6], rng) if hurried else 0,
        zero=rng.uniform(0.5, 1) if hurried else rng.uniform(0.85, 1),
        opening=rng.uniform(1, 1.7) if hurried and rng.random() < 0.25 else 1,
        tucks=pick([0, 0.5, 0.9], rng) if hurried else 0,
    )


def written(
    text: str, alphabet: Alphabet, hand: Hand, room: float, rng: Generator
) -> list[Strokes]:
    """Return each character's strokes, from x = 0 until past `room`, with y from 0 to about 1."""
    characters: list[Strokes] = []
    right, drift = 0.0, 0.0
    shear = np.array([[1, 0], [-hand.slant, 1]])
    for index, character in enumerate(text):
        drift += rng.normal(0, 0.3 * hand.unevenness)
        if character in SIGNS:
            strokes = _sign(character, rng)
        else:
            strokes = _letter(character, alphabet, hand, 1 if index else hand.opening, rng)
        width = max(float(stroke[:, 0].max()) for stroke in strokes)
        gap = hand.gap + rng.normal(0, 0.04 + 0.2 * max(0, hand.gap))
        if width < 0.25 or character in SIGNS or text[index - 1] in SIGNS:
            gap = max(gap, rng.uniform(0.1, 0.25))  # Or it would vanish into its neighbour.
        if character == "/" or text[index - 1] == "/":
            gap -= 0.18
        left = right + gap if index else 0
        if text[index : index + 2].isdecimal() and rng.random() < hand.tucks:
            width -= rng.uniform(0.4, 1) * _overhang(strokes)
        strokes = [(stroke + np.array([left, drift])) @ shear for stroke in strokes]
        right = left + width + (0.1 if width < 0.2 and character not in SIGNS else 0)
        before = text[index - 1] if index else "."
        if character not in SIGNS and before not in SIGNS and gap < 0.4:
            chance = hand.joins * (1.4 if character == "0" and before in "05" else 0.15)
            if rng.random() < chance:
                strokes.append(_ligature(characters[-1], strokes, rng))
        characters.append(strokes)
        if right > room:
            break
    return characters


def _letter(
    character: str, alphabet: Alphabet, hand: Hand, size: float, rng: Generator
) -> list[Points]:
    strokes = pick(alphabet[character], rng)(rng)
    taller, wider, turn, lean, lift, waist, taper, *bows = rng.standard_normal(9).tolist()
    height = size * math.exp(taller * hand.unevenness)
    wide = hand.width * math.exp(wider * hand.unevenness)
    if character == "0":
        height, wide = height * hand.zero, wide / hand.zero ** rng.uniform(0.3, 1)
    elif character in "၀၁၈" or (character == OTHER and rng.random() < 0.5):
        height *= rng.uniform(0.5, 0.8)
    turn, lean = turn * (0.5 * hand.unevenness + 0.02), lean * 0.07
    if character == "1" and hand.slant > 0.15:
        lean -= 0.2 * rng.random()
    points = _fitted(np.concatenate(strokes) @ [[wide, turn], [lean - turn, 1]], 1, by_height=True)
    x, y = points.T
    # No two hands agree on where a digit's waist is, which half is wider, or how its strokes bow.
    x += (x - x.mean()) * (y - 0.5) * (2.2 * hand.unevenness * taper)
    y += np.sin(math.pi * y) * max(-0.2, min(0.2, 0.6 * hand.unevenness * waist))
    points += np.sin(4.5 * points[:, 1:] + rng.uniform(0, 7, 2)) * bows * 0.032
    top = (1 - height) * rng.uniform(0.3, 1) + 0.4 * hand.unevenness * lift
    return _parted((points - (x.min(), 0)) * height + (0, top), strokes)


def _overhang(strokes: Strokes) -> float:
    """Return how far a character's top or foot reaches to the right of its body."""
    x, y = np.concatenate(strokes).T
    body = np.abs(y - (y.min() + y.max()) / 2) < 0.32 * np.ptp(y)
    return float(x.max() - x[body].max()) if body.any() else 0.0


def _sign(character: str, rng: Generator) -> list[Points]:
    shapes, sizes, places = _SIGNS[character]
    strokes = write(pick(shapes, rng), rng)
    points = _fitted(np.concatenate(strokes), rng.uniform(*sizes), by_height=False)
    place = rng.uniform(*places) if character != "." or rng.random() < 0.4 else rng.uniform(0.9, 1)
    return _parted(points + np.array([0, place - points[:, 1].max() / 2]), strokes)


def _fitted(points: Points, size: float, by_height: bool) -> Points:
    moved: Points = points - points.min(axis=0)
    width, height = moved.max(axis=0).tolist()
    moved *= size / max(height, width / (1.7 if by_height else 1), 1e-6)
    return moved


def _parted(points: Points, like: Strokes) -> list[Points]:
    return [points[start:end] for start, end in pairwise([0, *accumulate(map(len, like))])]


def _ligature(before: Strokes, after: Strokes, rng: Generator) -> Points:
    """Return a stroke from the top right of one digit to the top of the next."""
    start, end = before[0], after[0]
    first = start[np.argmax(rng.uniform(0, 0.7) * start[:, 0] - start[:, 1])]
    last = end[np.argmax(rng.uniform(-0.2, 0.4) * end[:, 0] - end[:, 1])]
    return spline(np.array([first, (first + last) / 2 + (0, rng.normal(0.03, 0.05)), last]))
