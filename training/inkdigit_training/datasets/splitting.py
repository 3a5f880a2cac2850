"""Holds back part of a dataset."""

from collections import Counter, defaultdict
from dataclasses import replace
from itertools import compress

import numpy as np

from inkdigit_training.datasets.dataset import Dataset
from inkdigit_training.datasets.duplicates import duplicate_groups
from inkdigit_training.datasets.tiles import prepared


def split(dataset: Dataset, share: float = 0.2, seed: int = 0) -> tuple[Dataset, Dataset]:
    """Return the prepared `samples` in two parts, the second with `share` of each label.

    Copies of an image stay together. Every label keeps a sample in the first part, and gives one
    to the second if it has two that differ. `test` and `skipped` stay with the first part.
    """
    dataset = prepared(dataset)
    samples = dataset.samples
    groups = duplicate_groups(samples)
    members: defaultdict[int, Counter[str]] = defaultdict(Counter)
    for group, sample in zip(groups.tolist(), samples, strict=True):
        members[group][sample.label] += 1

    totals = Counter(sample.label for sample in samples)
    quotas = {label: max(share > 0, round(share * total)) for label, total in totals.items()}
    held: Counter[str] = Counter()
    chosen = set()
    order = np.random.default_rng(seed).permutation(list(members)).tolist()

    def hold(group: int, limits: dict[str, int]) -> None:
        counts = members[group].items()
        if all(held[label] + n <= min(limits[label], totals[label] - 1) for label, n in counts):
            held.update(members[group])
            chosen.add(group)

    for group in order:
        hold(group, quotas)
    # A label whose every group is over its quota still gives its smallest.
    for group in sorted(order, key=lambda group: members[group].total()):
        if share > 0 and not any(held[label] for label in members[group]):
            hold(group, totals)

    is_held = np.isin(groups, list(chosen))
    return (
        replace(dataset, samples=tuple(compress(samples, ~is_held))),
        Dataset(dataset.name, tuple(compress(samples, is_held)), sources=dataset.sources),
    )
