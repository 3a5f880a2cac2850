"""Guesses at what cut characters are, to catch labels that were laid on them wrongly."""

from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np

from inkdigit_engine.catalog import Catalog
from inkdigit_engine.decode import decode
from inkdigit_engine.page import Pixels
from inkdigit_engine.preprocessing import preprocessing_for
from inkdigit_training.datasets.labels import match_labels
from inkdigit_training.datasets.tiles import STANDARD

_BLUR = 1.5


class Judges:
    """The built-in models that know about characters."""

    def __init__(self) -> None:
        catalog = Catalog()
        self._models = [catalog.get(info.name) for info in catalog.describe() if info.rejects]

    def guesses(self, images: Sequence[Pixels], labels: Sequence[str]) -> list[str | None]:
        """Return the answers, spelt as in `labels`, of the model that agrees with those most."""
        best: list[str | None] = [None] * len(images)
        for model in self._models:
            places = match_labels(set(labels), model.info.labels)
            spelt = {model.info.labels[place]: label for label, place in places.items()}
            if spelt:
                guesses = [spelt.get(result.label or "") for result in model.classify(images)]
                best = max(best, guesses, key=lambda each: agreement(each, labels))
        return best


def guesses_by_likeness(
    rows: Sequence[Sequence[Pixels]], labels: Sequence[str]
) -> list[str | None]:
    """Return, for each character, the label whose column in the other rows it is most like."""
    shapes = np.array([[_shape(image) for image in row] for row in rows])
    others = _unit(shapes.sum(axis=0) - shapes)
    return [labels[place] for place in (shapes @ others.mT).argmax(axis=2).flat]


def is_out_of_step(guesses: Sequence[str | None], labels: Sequence[str]) -> bool:
    """Return whether two characters side by side each look like a neighbour's label.

    A character left out and another doubled, or two swapped, leave the count right.
    """
    astray = [
        guess != label and guess in tuple(labels[max(0, place - 1) : place + 2])
        for place, (guess, label) in enumerate(zip(guesses, labels, strict=True))
    ]
    return any(map(all, pairwise(astray)))


def agreement(guesses: Sequence[str | None], labels: Sequence[str]) -> int:
    return sum(guess == label for guess, label in zip(guesses, labels, strict=True))


def _shape(image: Pixels) -> np.ndarray:
    found = preprocessing_for(STANDARD)(decode(image), STANDARD)
    tile = found[0] if found else np.zeros((STANDARD.height, STANDARD.width), np.uint8)
    return _unit(cv2.GaussianBlur(tile.astype(np.float32), (0, 0), _BLUR).ravel())


def _unit(vectors: np.ndarray) -> np.ndarray:
    units: np.ndarray = vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-6)
    return units
