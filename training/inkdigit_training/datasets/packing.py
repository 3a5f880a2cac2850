"""Decides what goes into a packed file, and on which side of its split."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

from inkdigit_training.datasets.dataset import Dataset, Skipped
from inkdigit_training.datasets.duplicates import duplicate_groups, identity
from inkdigit_training.datasets.splitting import split
from inkdigit_training.datasets.tiles import prepared
from inkdigit_training.errors import DataError

# Leaving an image out takes more proof than keeping two together. JPEG at quality 75 gives this.
_SURELY_ALIKE = 0.985


def ready_to_pack(
    dataset: Dataset, test_share: float, seed: int, advance: Callable[[], object] = lambda: None
) -> Dataset:
    """Return the dataset with every image prepared, and with a test split that has no copies.

    A dataset that has its own test split keeps it.
    """
    training = _without_conflicts(prepared(dataset, advance))
    if not training.samples:
        first = training.skipped[-1]
        raise DataError(f"{dataset.name}: no image can be used. {first.name}: {first.reason}")
    if not dataset.test:
        training, held = split(training, test_share, seed)
        return replace(training, test=held.samples)

    held = prepared(replace(training, samples=dataset.test), advance)
    test = held.samples
    groups = duplicate_groups(test + training.samples, _SURELY_ALIKE)[len(test) :].tolist()
    samples, skipped = [], list(held.skipped)
    for sample, first_copy in zip(training.samples, groups, strict=True):
        if first_copy < len(test):
            reason = f"It looks like a copy of {test[first_copy].name}, in the test split."
            skipped.append(Skipped(sample.name, reason))
        else:
            samples.append(sample)
    return replace(dataset, samples=tuple(samples), test=test, skipped=tuple(skipped))


def _without_conflicts(dataset: Dataset) -> Dataset:
    """Return the dataset without any image that it holds under two labels."""
    keys = [identity(sample.page().pixels) for sample in dataset.samples]
    names: defaultdict[bytes, dict[str, str]] = defaultdict(dict)
    for key, sample in zip(keys, dataset.samples, strict=True):
        names[key][sample.label] = sample.name
    samples, skipped = [], list(dataset.skipped)
    for key, sample in zip(keys, dataset.samples, strict=True):
        if other := next((label for label in names[key] if label != sample.label), None):
            reason = f"It is the same image as {names[key][other]}, whose label is {other}."
            skipped.append(Skipped(sample.name, reason))
        else:
            samples.append(sample)
    return replace(dataset, samples=tuple(samples), skipped=tuple(skipped))
