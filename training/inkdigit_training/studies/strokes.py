"""How much a shallow network learns from a few examples, given pixels, HOG or strokes."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import torch
from skimage.feature import hog
from torch import nn

from inkdigit_engine.errors import ImageError
from inkdigit_engine.model_file import Input
from inkdigit_engine.page import Pixels
from inkdigit_training.datasets import Dataset, Sample, examples_for
from inkdigit_training.datasets.labels import in_order
from inkdigit_training.datasets.tiles import STANDARD, tile_for
from inkdigit_training.errors import DataError
from inkdigit_training.examples import Examples
from inkdigit_training.fitting import Schedule, fit, predict
from inkdigit_training.networks import deep
from inkdigit_training.networks import strokes as shallow

_LEAST_STEPS = 100
_LEAST_EPOCHS = 8
_CNN_SCHEDULE = Schedule(_LEAST_EPOCHS, batch_size=128)
# The image as it is. MNIST's digits are centred by mass, which suits pixels and HOG best.
_WHOLE = Input("resize-light-on-dark")


@dataclass(frozen=True)
class Method:
    name: str
    source: Input
    features: Callable[[Pixels], Pixels] = lambda tile: tile
    is_cnn: bool = False


@dataclass(frozen=True)
class Score:
    method: str
    size: int
    """Examples of each label."""
    seed: int
    accuracy: float


def hog_tile(tile: Pixels) -> Pixels:
    """Return 9 orientations in cells of 4x4 pixels, in blocks of 2x2 cells."""
    values = hog(tile, 9, (4, 4), (2, 2))
    return np.asarray(np.rint(values * 255), np.uint8).reshape(-1, 36)


METHODS = (
    Method("Pixels", _WHOLE),
    Method("HOG", _WHOLE, hog_tile),
    Method("Strokes", shallow.INPUT),
    Method("CNN", STANDARD, is_cnn=True),
)


def first_tiles(samples: Sequence[Sample], count: int) -> dict[str, Pixels]:
    """Return the ink tiles of the first `count` samples of each label."""
    groups = _by_label(samples)
    chosen = {label: groups[label][:count] for label in in_order(groups)}
    tiles = {label: examples_for(own, STANDARD, [label]).tiles for label, own in chosen.items()}
    return {label: own for label, own in tiles.items() if len(own)}


def scores(dataset: Dataset, sizes: Sequence[int], seeds: int) -> Iterator[Score]:
    """Yield each method's accuracy on the test split, having learnt from the same examples."""
    pools = [drawn(dataset, max(sizes), seed) for seed in range(seeds)]
    tile = cache(_tile)
    for method in METHODS:

        @cache
        def features(sample: Sample, method: Method = method) -> Pixels:
            return method.features(tile(method.source, sample))

        def examples(samples: Sequence[Sample]) -> Examples:
            targets = [dataset.labels.index(sample.label) for sample in samples]
            return Examples(np.stack(list(map(features, samples))), np.array(targets, np.int64))

        test = examples(dataset.test)
        for size in sizes:
            for seed, pool in enumerate(pools):
                training = examples([sample for own in pool for sample in own[:size]])
                accuracy = _accuracy(method, training, test, len(dataset.labels), seed)
                yield Score(method.name, size, seed, accuracy)


def _by_label(samples: Sequence[Sample]) -> dict[str, list[Sample]]:
    groups = defaultdict(list)
    for sample in samples:
        groups[sample.label].append(sample)
    return groups


def drawn(dataset: Dataset, size: int, seed: int) -> list[list[Sample]]:
    """Return `size` training samples of each label. A smaller draw is the start of a larger one."""
    groups, rng = _by_label(dataset.samples), np.random.default_rng(seed)
    pools = [groups[label] for label in dataset.labels]
    for label, own in zip(dataset.labels, pools, strict=True):
        if len(own) < size:
            raise DataError(
                f"{dataset.name}: the label {label} has {len(own):,} images to train on, but the "
                f"study needs {size:,}. Choose smaller sizes with --size."
            )
    return [[own[index] for index in rng.permutation(len(own))[:size]] for own in pools]


def _tile(wanted: Input, sample: Sample) -> Pixels:
    """Return the sample's tile. A bad one stays in, black, so all methods meet the same images."""
    try:
        tile = tile_for(wanted, sample)
    except ImageError:
        tile = None
    return np.zeros((wanted.height, wanted.width), np.uint8) if tile is None else tile


def _accuracy(method: Method, training: Examples, test: Examples, classes: int, seed: int) -> float:
    torch.manual_seed(seed)
    height, width = training.tiles.shape[1:]
    wanted = Input(width=width, height=height)
    network: nn.Module
    if method.is_cnn:
        network, schedule = deep.build(classes, width=16), _CNN_SCHEDULE
    else:
        network, schedule = shallow.build(classes, width * height), shallow.SCHEDULE
    steps = max(1, len(training) // schedule.batch_size)
    epochs = max(_LEAST_EPOCHS, math.ceil(_LEAST_STEPS / steps))
    fit(network, training, None, replace(schedule, epochs=epochs, seed=seed), wanted=wanted)
    return float(np.mean(predict(network, test.tiles, wanted).argmax(axis=1) == test.targets))
