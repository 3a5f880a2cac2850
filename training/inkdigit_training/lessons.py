"""Turns a few examples into many: other hands and pens, and things that are none of the labels."""

import math
from collections.abc import Sequence
from functools import partial

import cv2
import numpy as np
from numpy.random import Generator

from inkdigit_engine.model_file import Input
from inkdigit_engine.page import Pixels
from inkdigit_training.examples import Examples, joined
from inkdigit_training.synthesis import others
from inkdigit_training.synthesis.glyphs import Draw, cropped, draw_image, on_canvas, pen_width, pick
from inkdigit_training.synthesis.mixture import Ingredient, pictured, synthesise
from inkdigit_training.synthesis.strokes import Strokes, render, spline
from inkdigit_training.synthesis.things import picture_of_things

_AS_WRITTEN = 0.1
_NONE = 0.2
_UNEVENNESS = 0.45
# A dot or a filled sign covers more of its square than this, and only the fattest pens do too.
_SOLID = 0.45


def varied(
    examples: Examples,
    count: int,
    wanted: Input,
    rng: Generator,
    *,
    variety: float = 1,
    none: int | None = None,
) -> Examples:
    """Return ink tiles with about `count` new ones, in which every label has the same share.

    Some of them are none of the labels, if `none` gives the target for that.
    """
    inks = {
        target: [cropped(tile) for tile in examples.tiles[examples.targets == target]]
        for target in np.unique(examples.targets).tolist()
    }
    draws: dict[int, Draw] = {
        target: partial(_reproportioned, own, variety) for target, own in inks.items()
    }
    ingredients = [
        Ingredient(target, (1 - _NONE) / len(draws), pictured(draw, 1.2 * variety, photos=0.12))
        for target, draw in draws.items()
    ]
    if none is not None:
        blots = not any(map(_are_solid, inks.values()))
        ingredients += not_characters(list(draws.values()), none, _NONE, blots)
    drawn = synthesise(ingredients, count, wanted, rng)
    return joined([repeated(examples, round(_AS_WRITTEN * count)), drawn])


def repeated(examples: Examples, least: int) -> Examples:
    return joined([examples] * max(1, math.ceil(least / len(examples))))


def not_characters(
    characters: Sequence[Draw], target: int, weight: float, blots: bool = True
) -> list[Ingredient]:
    """Return things that are no character in any script. Letters and signs may be labels."""
    parts = [
        (0.3, pictured(others.draw_scribble, photos=0.12)),
        (0.3, pictured(lambda rng: render(curves(doodle(rng)), pen_width(rng)), photos=0.12)),
        (0.25, pictured(partial(others.draw_number, characters), 0.5, photos=0.12)),
        (0.05 * blots, pictured(others.draw_blot)),
        (0.1, lambda rng: (picture_of_things(rng), None)),
    ]
    return [Ingredient(target, share * weight, picture) for share, picture in parts]


def doodle(rng: Generator) -> Strokes:
    """Return the points of a few chance strokes, about as intricate as a character."""
    points = rng.uniform(0, 100, (rng.integers(6, 10), 2))
    return np.array_split(points, rng.integers(1, 4))


def curves(strokes: Strokes) -> Strokes:
    return [spline(points) for points in strokes]


def _reproportioned(inks: Sequence[Pixels], variety: float, rng: Generator) -> Pixels:
    """Return one of the inks with some parts larger and some smaller: a short tail, a big loop."""
    ink = cropped(on_canvas(pick(inks, rng)))
    places = []
    for side in ink.shape[::-1]:
        edges = np.append(0, rng.lognormal(0, variety * _UNEVENNESS, 4).cumsum())
        steps = np.linspace(0, edges[-1], side)
        places.append(np.interp(steps, edges, np.linspace(0, side - 1, 5)).astype(np.float32))
    across, down = np.meshgrid(*places)
    return draw_image([cv2.remap(ink, across, down, cv2.INTER_LINEAR)], rng)


def _are_solid(inks: Sequence[Pixels]) -> bool:
    """Return whether a label is written as a filled shape, and so looks like a blot."""
    cover = [np.count_nonzero(ink > 100) / max(ink.shape) ** 2 for ink in inks]
    return bool(np.median(cover) > _SOLID)
