"""Does closing help to read digits, as a repair of their ink or as augmentation?"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import cv2
import numpy as np
import torch
from numpy.random import Generator

from inkdigit_engine.classifier import Classifier
from inkdigit_engine.decision import decide
from inkdigit_engine.errors import ImageError
from inkdigit_engine.ink import find_ink
from inkdigit_engine.ink.mending import closed, count_pieces
from inkdigit_engine.model_file import Input
from inkdigit_engine.page import Pixels
from inkdigit_engine.preprocessing.ink import normalise
from inkdigit_training.datasets import Sample, examples_for, match_labels
from inkdigit_training.examples import Examples
from inkdigit_training.fitting import Schedule, fit
from inkdigit_training.jitter import Jitter
from inkdigit_training.networks import quick
from inkdigit_training.studies.comparison import count_right
from inkdigit_training.studies.tables import markdown

# The radius, as a share of the ink's longer side, and the fewest pieces of ink that get it.
MENDINGS = {
    "Errors": (0, 1),
    "All, 5%": (0.05, 1),
    "All, 10%": (0.1, 1),
    "In pieces, 5%": (0.05, 2),
    "In pieces, 10%": (0.1, 2),
}

_ZOOM = 4
_CUTS = 3
_SCHEDULE = Schedule(4, 128, augment=Jitter())
_CLOSED_SHARE = 0.3


def cut(tile: Pixels, rng: Generator) -> Pixels:
    """Return a light digit enlarged, with a few clean gaps across its strokes."""
    image = _enlarged(tile)
    for y, x in rng.choice(np.argwhere(image > image.max() // 2), _CUTS).tolist():
        angle = rng.uniform(0, np.pi)
        dx, dy = (round(len(image) / 8 * part) for part in (np.cos(angle), np.sin(angle)))
        cv2.line(image, (x - dx, y - dy), (x + dx, y + dy), (0,), 2 * _ZOOM)
    return image


def dried(tile: Pixels, rng: Generator) -> Pixels:
    """Return a light digit enlarged, with half of its ink missing in small patches."""
    image = _enlarged(tile)
    grain = cv2.GaussianBlur(rng.standard_normal(image.shape, np.float32), (0, 0), _ZOOM / 2)
    image[grain < 0] = 0
    return image


def broken_sets(digits: Examples, labels: Sequence[str], seed: int) -> dict[str, list[Sample]]:
    rng = np.random.default_rng(seed)
    return {
        name: [
            Sample(name, labels[target], damage(tile, rng))
            for tile, target in zip(digits.tiles, digits.targets, strict=True)
        ]
        for name, damage in (("cut", cut), ("dry pen", dried))
    }


def right_after_mending(classifier: Classifier, samples: Sequence[Sample]) -> list[int]:
    """Return how many samples are read right, for each of `MENDINGS`."""
    labels, wanted = classifier.spec.labels, classifier.spec.input
    places = match_labels({sample.label for sample in samples}, labels)
    right = np.zeros(len(MENDINGS), np.int64)
    for label, ink in _inks(samples):
        pieces = count_pieces(ink)
        radii = [
            round(reach * max(ink.shape)) if pieces >= fewest else 0
            for reach, fewest in MENDINGS.values()
        ]
        distinct, choices = np.unique(radii, return_inverse=True)
        tiles = [normalise(closed(ink, int(r)), wanted.width, wanted.height) for r in distinct]
        answers = decide(classifier.logits(tiles), classifier.spec)
        right += np.array([answer.names(places.get(label, -1)) for answer in answers])[choices]
    return [int(count) for count in right]


def right_after_training(
    training: Examples, scored: Mapping[str, Examples], labels: int, seed: int, *, closing: bool
) -> dict[str, int]:
    """Train `quick`, perhaps with some tiles closed, and return how many of each set it reads."""
    rng = np.random.default_rng(seed)
    tiles = training.tiles.copy()
    if closing:
        for index in np.flatnonzero(rng.random(len(tiles)) < _CLOSED_SHARE):
            tiles[index] = closed(tiles[index], int(rng.integers(1, 3)))
    torch.manual_seed(seed)
    network = quick.build(labels)
    schedule = replace(_SCHEDULE, seed=seed)
    fit(network, Examples(tiles, training.targets), None, schedule, wanted=Input())
    return {name: count_right(network, examples, Input()) for name, examples in scored.items()}


def mending_table(classifier: Classifier, sets: Mapping[str, Sequence[Sample]]) -> str:
    rows = []
    for name, samples in sets.items():
        errors = [str(len(samples) - right) for right in right_after_mending(classifier, samples)]
        row = {"Set": name, "Images": f"{len(samples):,}"}
        rows.append(row | dict(zip(MENDINGS, errors, strict=True)))
    return markdown(rows)


def augmentation_table(
    training: Examples, sets: Mapping[str, Sequence[Sample]], labels: Sequence[str], seeds: int
) -> str:
    scored = {name: examples_for(samples, Input(), labels) for name, samples in sets.items()}
    rows = {name: {"Set": name} for name in sets}
    for heading, closing in (("Errors without", False), ("Errors with closing", True)):
        runs = [
            right_after_training(training, scored, len(labels), seed, closing=closing)
            for seed in range(seeds)
        ]
        for name, samples in sets.items():
            errors = [len(samples) - run[name] for run in runs]
            rows[name][heading] = f"{np.mean(errors):.1f} ± {np.std(errors, ddof=1):.1f}"
    return markdown(list(rows.values()))


def _enlarged(tile: Pixels) -> Pixels:
    padded = np.pad(tile, len(tile) // 7)
    return np.asarray(cv2.resize(padded, None, fx=_ZOOM, fy=_ZOOM))


def _inks(samples: Iterable[Sample]) -> Iterator[tuple[str, Pixels]]:
    for sample in samples:
        with suppress(ImageError):
            if ink := find_ink(sample.page()):
                yield sample.label, ink.pixels
