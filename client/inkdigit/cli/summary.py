"""The closing summary of a run."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from inkdigit.cli.number_rows import NUMBERS
from inkdigit.cli.rows import DIGITS, DOUBTFUL, Row, Shape, status_of
from inkdigit_engine.result import Box, ModelInfo, Status

_SAMPLE_SIZE = 24
_NAMED = 3


class Tally:
    """Counts answers, and remembers the first few errors and a sample of the doubtful files."""

    def __init__(self, shape: Shape) -> None:
        self.shape = shape
        self.counts: Counter[Status] = Counter()
        """Of images."""
        self.findings = self.counts if shape is DIGITS else Counter[Status]()
        self.errors: list[Row] = []
        self.rejected: dict[str, Box | None] = {}
        """The first few, with the box of their ink."""
        self.doubtful_sample: list[str] = []
        """Drawn from the whole run."""
        self._random = random.Random(0)

    def add(self, rows: Sequence[Row]) -> None:
        """Take the rows of one image."""
        status, path = status_of(rows), rows[0].path
        self.counts[status] += 1
        if self.findings is not self.counts:
            self.findings.update(finding.status for row in rows for finding in row.findings())
        if status == Status.ERROR and len(self.errors) < _NAMED:
            self.errors.append(next(row for row in rows if row.status == status))
        elif status in DOUBTFUL:
            if status == Status.REJECTED and len(self.rejected) < _SAMPLE_SIZE:
                self.rejected[path] = rows[0].findings()[0].box
            seen = sum(self.counts[each] for each in DOUBTFUL)
            if len(self.doubtful_sample) < _SAMPLE_SIZE:
                self.doubtful_sample.append(path)
            elif (place := self._random.randrange(seen)) < _SAMPLE_SIZE:
                self.doubtful_sample[place] = path


def describe_counts(tally: Tally, model: ModelInfo) -> Iterator[str]:
    images = count_of(tally.counts.total(), "image")
    yield f"{images} by {model.name} (version {model.version}): {_by_status(tally.counts)}."
    if tally.findings != tally.counts:
        found = tally.findings.copy()
        del found[Status.ERROR]
        # Outside a field, what is rejected is a word or a scribble, and so no number.
        words = found.pop(Status.REJECTED, 0) if tally.shape is NUMBERS else 0
        if found:
            yield f"{count_of(found.total(), tally.shape.noun)}: {_by_status(found)}."
        if words:
            yield f"{count_of(words, 'piece')} of other writing rejected."


def _by_status(counts: Counter[Status]) -> str:
    return ", ".join(
        count_of(counts[status], status)
        if status == Status.ERROR
        else f"{counts[status]:,} {status}"
        for status in Status
        if counts[status]
    )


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
