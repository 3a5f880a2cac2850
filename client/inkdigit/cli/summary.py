"""The closing summary of a run."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

from inkdigit.cli.rows import Row
from inkdigit_engine.result import ModelInfo, Status

DOUBTFUL = (Status.UNSURE, Status.REJECTED)
_SAMPLE_SIZE = 24
_NAMED = 3


class Tally:
    """Counts rows, and remembers the first few errors and a fair sample of the doubtful files."""

    def __init__(self) -> None:
        self.counts: Counter[Status] = Counter()
        self.errors: list[Row] = []
        self.doubtful_sample: list[str] = []
        self._random = random.Random(0)

    @property
    def doubtful(self) -> int:
        return sum(self.counts[status] for status in DOUBTFUL)

    def add(self, row: Row) -> None:
        self.counts[row.status] += 1
        if row.error and len(self.errors) < _NAMED:
            self.errors.append(row)
        elif row.status in DOUBTFUL:
            if len(self.doubtful_sample) < _SAMPLE_SIZE:
                self.doubtful_sample.append(row.path)
            elif (place := self._random.randrange(self.doubtful)) < _SAMPLE_SIZE:
                self.doubtful_sample[place] = row.path


def describe_counts(counts: Counter[Status], model: ModelInfo) -> str:
    parts = [
        count_of(counts[status], status)
        if status == Status.ERROR
        else f"{counts[status]:,} {status}"
        for status in Status
        if counts[status]
    ]
    images = count_of(counts.total(), "image")
    return f"{images} by {model.name} (version {model.version}): {', '.join(parts)}."


def describe_errors(tally: Tally) -> Iterator[str]:
    yield from (f"{row.path}: {row.error}" for row in tally.errors)
    if more := tally.counts[Status.ERROR] - len(tally.errors):
        yield f"The results name {count_of(more, 'more error')}."


def describe_skipped(paths: Iterable[str]) -> Iterator[str]:
    rest = iter(paths)
    if names := list(islice(rest, _NAMED)):
        more = sum(1 for _ in rest)
        listed = ", ".join(names) + (f" and {more:,} more" if more else "")
        yield f"Skipped {len(names) + more:,} (not an image, or a hidden folder): {listed}"


def count_of(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
