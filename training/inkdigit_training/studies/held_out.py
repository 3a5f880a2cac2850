"""The images that a study scores on."""

from dataclasses import replace

from inkdigit_training.datasets import Dataset, split
from inkdigit_training.errors import DataError


def with_test_split(dataset: Dataset) -> Dataset:
    """Return the dataset, with part of it held out as `test` if it has no official split."""
    if dataset.test:
        return dataset
    kept, held = split(dataset)
    untested = {sample.label for sample in kept.samples} - {sample.label for sample in held.samples}
    if untested or not held.samples:
        raise DataError(
            f"{dataset.name}: it has too few images to hold any out for a test of "
            f"{', '.join(sorted(untested)[:10])}. Near copies count as one. "
            "Give each label at least two that differ."
        )
    return replace(kept, test=held.samples)
