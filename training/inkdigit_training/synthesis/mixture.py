"""Draws training tiles from a weighted mixture of sources, through the engine's preprocessing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.random import Generator

from inkdigit_engine.model_file import Input
from inkdigit_engine.page import Page, Pixels
from inkdigit_engine.preprocessing import preprocessing_for
from inkdigit_engine.result import Box
from inkdigit_training.examples import Examples
from inkdigit_training.synthesis.glyphs import Draw, pick
from inkdigit_training.synthesis.hand import rewritten
from inkdigit_training.synthesis.scenes import drawing, photo

Picture: TypeAlias = Callable[[Generator], tuple[Pixels, Box | None]]
"""Makes a new image, and says where its writing is if it knows."""


@dataclass(frozen=True)
class Ingredient:
    target: int
    weight: float
    picture: Picture


def pictured(
    draw: Draw, variety: float = 1.0, photos: float = 0.25, softest: float = 0.045
) -> Picture:
    """Return a maker of pictures of the glyphs that `draw` gives, a share of them photos."""

    def picture(rng: Generator) -> tuple[Pixels, Box]:
        ink = rewritten(draw(rng), rng, variety)
        return photo(ink, rng, softest) if rng.random() < photos else drawing(ink, rng)

    return picture


def untouched(images: Sequence[Pixels]) -> Picture:
    return lambda rng: (pick(images, rng), None)


def as_page(pixels: Pixels) -> Page:
    return Page(pixels, pixels.shape[1], pixels.shape[0])


def synthesise(
    ingredients: Sequence[Ingredient], count: int, wanted: Input, rng: Generator
) -> Examples:
    """Return about `count` examples: pictures whose writing was not found are left out."""
    preprocess = preprocessing_for(wanted)
    weights = np.array([ingredient.weight for ingredient in ingredients])
    tiles, targets = [], []
    for index in rng.choice(len(ingredients), count, p=weights / weights.sum()):
        pixels, written = ingredients[index].picture(rng)
        prepared = preprocess(as_page(pixels), wanted)
        if prepared is not None and (written is None or _covers(prepared[1], written)):
            tiles.append(prepared[0])
            targets.append(ingredients[index].target)
    return Examples(np.stack(tiles), np.array(targets, np.int64))


def _covers(found: Box, written: Box) -> bool:
    """Return whether enough of the writing was found for its label still to be true."""
    slack = 1 + 0.22 * max(written.width, written.height)
    return (
        max(
            found.left - written.left,
            found.top - written.top,
            written.left + written.width - found.left - found.width,
            written.top + written.height - found.top - found.height,
        )
        <= slack
    )
