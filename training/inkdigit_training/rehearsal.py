"""Drawings of what a model already knows, so that fine-tuning can teach it its own answers.

The model's training data is neither at hand nor in its file. Digits are drawn from our shapes,
and any other label from strokes that are bred until the model reads them as that label.
"""

from collections.abc import Collection
from functools import partial

import numpy as np
from numpy.random import Generator
from scipy.special import log_softmax

from inkdigit_engine.classifier import Classifier
from inkdigit_engine.model_file import Input
from inkdigit_engine.page import Pixels
from inkdigit_engine.preprocessing.ink import normalise
from inkdigit_training.lessons import curves, doodle, not_characters
from inkdigit_training.synthesis import burmese_shapes, latin_shapes
from inkdigit_training.synthesis.glyphs import Draw, cropped, draw_shape, draw_trajectory
from inkdigit_training.synthesis.mixture import Ingredient, pictured, synthesise
from inkdigit_training.synthesis.strokes import Strokes, render

_DIGITS = latin_shapes.DIGITS | burmese_shapes.DIGITS
_GENERATIONS = 20
_SURVIVORS = 12
_OFFSPRING = 4


def rehearsal(model: Classifier, added: Collection[str], count: int, rng: Generator) -> Pixels:
    """Return about `count` tiles of the model's labels and of what it doubts, `added` aside."""
    labels = model.spec.labels
    own: list[Draw] = [partial(draw_shape, _DIGITS[label]) for label in labels if label in _DIGITS]
    if unknown := [index for index, label in enumerate(labels) if label not in _DIGITS]:
        own += [partial(draw_trajectory, shapes) for shapes in _recalled(model, unknown, rng)]
    taken = {label.casefold() for label in (*labels, *added)}
    foreign = [
        shape
        for name, shapes in (_DIGITS | latin_shapes.LETTERS).items()
        if name.casefold() not in taken
        for shape in shapes
    ]
    ingredients = [
        *(Ingredient(0, 0.72 / len(own), pictured(draw, 1.2, photos=0.12)) for draw in own),
        Ingredient(0, 0.14, pictured(partial(draw_shape, foreign), photos=0.12)),
        *not_characters(own, 0, 0.14),
    ]
    tiles = synthesise(ingredients, count, model.spec.input, rng).tiles
    # Blends lie between the labels, where the answers would otherwise be free to move.
    first, second = tiles[rng.integers(len(tiles), size=(2, len(tiles) // 3))]
    return np.concatenate([tiles, np.maximum(first, (second * 0.7).astype(np.uint8))])


def _recalled(model: Classifier, columns: list[int], rng: Generator) -> list[list[Strokes]]:
    """Return, for each column, the strokes that score best in it."""
    pool = [doodle(rng) for _ in range(len(columns) * _SURVIVORS * _OFFSPRING)]
    for generation in range(_GENERATIONS):
        # A pen that changes keeps a shape from fitting one rendering's accidents.
        tiles = [_tile(strokes, 2 + generation % 4, model.spec.input) for strokes in pool]
        scores = log_softmax(model.logits(tiles), axis=1)[:, columns]
        best = [[pool[row] for row in rows] for rows in np.argsort(-scores.T)[:, :_SURVIVORS]]
        parents = [strokes for survivors in best for strokes in survivors]
        pool = parents + [_mutated(strokes, rng) for strokes in parents * _OFFSPRING]
    return [[curves(strokes) for strokes in survivors] for survivors in best]


def _mutated(strokes: Strokes, rng: Generator) -> Strokes:
    spread = rng.uniform(3, 14)
    return [points + rng.normal(0, spread, points.shape) for points in strokes]


def _tile(strokes: Strokes, pen: int, wanted: Input) -> Pixels:
    return normalise(cropped(render(curves(strokes), pen)), wanted.width, wanted.height)
