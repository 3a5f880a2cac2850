"""What a model says about each sample."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

import numpy as np
from msgspec import Struct

from inkdigit_engine.classifier import Classifier
from inkdigit_engine.decision import decide
from inkdigit_engine.errors import ImageError
from inkdigit_engine.model_file import Input
from inkdigit_engine.page import Pixels
from inkdigit_engine.result import Status
from inkdigit_training.datasets import Sample, match_labels
from inkdigit_training.datasets.tiles import each, tile_for

_BATCH = 64


class Reading(Struct, frozen=True, gc=False):
    name: str
    truth: str
    """The sample's label, in the model's spelling if the model has it."""
    status: Status
    label: str | None = None
    confidence: float | None = None
    error: str | None = None

    @property
    def right(self) -> bool:
        return self.label == self.truth


def read_all(classifier: Classifier, samples: Sequence[Sample]) -> Iterator[Reading]:
    """Yield what `classify` would say of each sample's original image, in order."""
    spec = classifier.spec
    places = match_labels({sample.label for sample in samples}, spec.labels)
    # Going by tiles lets a packed file give the very answers that its photos would.
    pending = zip(samples, each(partial(_tile, spec.input), samples), strict=True)
    while batch := list(islice(pending, _BATCH)):
        if tiles := [tile for _, tile in batch if isinstance(tile, np.ndarray)]:
            choices = iter(decide(classifier.logits(tiles), spec))
        for sample, tile in batch:
            truth = spec.labels[places[sample.label]] if sample.label in places else sample.label
            if not isinstance(tile, np.ndarray):
                yield Reading(
                    sample.name, truth, Status.ERROR if tile else Status.BLANK, error=tile
                )
                continue
            choice = next(choices)
            if choice.status is Status.REJECTED:
                yield Reading(sample.name, truth, Status.REJECTED)
            else:
                label, confidence = spec.labels[choice.best], round(choice.confidence, 6)
                yield Reading(sample.name, truth, choice.status, label, confidence)


def _tile(wanted: Input, sample: Sample) -> Pixels | str | None:
    try:
        return tile_for(wanted, sample)
    except ImageError as error:
        return str(error)
