"""The figures of an evaluation. `Evaluation` is also the form of its JSON."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import NormalDist
from typing import Literal, TypeAlias

from msgspec import Struct

from inkdigit_engine.classifier import Classifier
from inkdigit_engine.result import ModelInfo, Status
from inkdigit_training.datasets import Dataset, Skipped
from inkdigit_training.datasets.labels import in_order
from inkdigit_training.evaluation.reading import Reading

Part: TypeAlias = Literal["all", "test"]

_Z = NormalDist().inv_cdf(0.975)


class Share(Struct, frozen=True):
    """A count out of a total, with its 95% Wilson interval. Of nothing there is no `share`."""

    count: int
    total: int
    share: float | None
    low: float
    high: float


class LabelFigures(Struct, frozen=True):
    label: str
    known: bool
    """Whether the model has this label."""
    right: Share
    precision: Share
    """Of the images that were read as this label, those that have it."""
    sure: int
    sure_but_wrong: int
    read_as: dict[str, int]
    """With `unread`, this label's row of the confusion matrix."""
    unread: dict[Status, int]


class Evaluation(Struct, frozen=True):
    model: ModelInfo
    dataset: str
    part: Part
    seen_in_training: bool
    """Whether the model credits this dataset, and its training images were among those read."""
    right: Share
    sure: Share
    sure_but_wrong: Share
    right_of_known: Share
    """Like `right`, but only of the images whose label the model has."""
    statuses: dict[Status, int]
    labels: list[LabelFigures]
    mistakes: list[Reading]
    """The sure ones first, then by falling confidence."""
    skipped: tuple[Skipped, ...]


def share_of(count: int, total: int) -> Share:
    if not total:
        return Share(0, 0, None, 0.0, 1.0)
    middle = count + _Z**2 / 2
    reach = _Z * math.sqrt(count * (total - count) / total + _Z**2 / 4)
    low = (middle - reach) / (total + _Z**2) if count else 0.0
    high = (middle + reach) / (total + _Z**2) if count < total else 1.0
    return Share(count, total, count / total, low, high)


def summarise(
    readings: Sequence[Reading],
    classifier: Classifier,
    dataset: Dataset,
    part: Part = "all",
) -> Evaluation:
    model = classifier.info
    by_truth: defaultdict[str, list[Reading]] = defaultdict(list)
    for reading in readings:
        by_truth[reading.truth].append(reading)
    answers = Counter(reading.label for reading in readings)
    known = set(model.labels)
    order = [label for label in dict.fromkeys(model.labels) if label in by_truth]
    labels = [
        _label_figures(label, label in known, by_truth[label], answers[label])
        for label in (*order, *in_order(by_truth.keys() - known))
    ]
    statuses = Counter(reading.status for reading in readings)
    right = sum(label.right.count for label in labels)
    mistakes = [reading for reading in readings if not reading.right]
    return Evaluation(
        model,
        dataset.name,
        part,
        seen_in_training=part == "all"
        and bool(set(dataset.sources) & set(classifier.spec.sources)),
        right=share_of(right, len(readings)),
        sure=share_of(statuses[Status.SURE], len(readings)),
        sure_but_wrong=share_of(sum(one.sure_but_wrong for one in labels), statuses[Status.SURE]),
        right_of_known=share_of(right, sum(one.right.total for one in labels if one.known)),
        statuses={status: statuses[status] for status in Status},
        labels=labels,
        mistakes=sorted(mistakes, key=lambda reading: -(reading.confidence or 0)),
        skipped=dataset.skipped,
    )


def _label_figures(label: str, known: bool, readings: list[Reading], given: int) -> LabelFigures:
    right = sum(reading.right for reading in readings)
    sure = [reading for reading in readings if reading.status is Status.SURE]
    return LabelFigures(
        label,
        known,
        right=share_of(right, len(readings)),
        precision=share_of(right, given),
        sure=len(sure),
        sure_but_wrong=sum(not reading.right for reading in sure),
        read_as=dict(Counter(one.label for one in readings if one.label is not None).most_common()),
        unread=dict(Counter(one.status for one in readings if one.label is None).most_common()),
    )
