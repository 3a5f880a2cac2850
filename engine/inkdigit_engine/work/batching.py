"""The queue of jobs, and how batches are cut from it. The caller does the locking."""

from bisect import bisect_right
from collections.abc import Sequence
from concurrent.futures import Future, InvalidStateError
from itertools import accumulate
from typing import Any, TypeAlias

from msgspec import Struct

from inkdigit_engine.work.items import BATCH_BYTES, BATCH_IMAGES, Item, size_of
from inkdigit_engine.work.task import Task

_SLOW_BYTES = BATCH_BYTES // 4


class Job:
    """One caller's images. They may be spread over batches, and share them with other jobs."""

    def __init__(self, task: Task[Any], items: Sequence[Item], most: int = BATCH_IMAGES) -> None:
        self.task, self.items = task, items
        self.most = most
        """The most images in a batch of this task."""
        self.future: Future[list[Any]] = Future()
        self.taken = 0
        self.offsets = [0, *accumulate(map(size_of, items))]
        """The bytes before each image, and after the last."""
        self.slow = most < BATCH_IMAGES or (bool(items) and self.offsets[1] > _SLOW_BYTES)
        """Whether even one of its images holds a worker for milliseconds."""
        self._answered = 0
        self._parts: dict[int, list[Any]] = {}

    def record(self, start: int, results: list[Any]) -> bool:
        """Keep the results from image `start` on, and return whether the job is complete."""
        self._parts[start] = results
        self._answered += len(results)
        return self._answered == len(self.items)

    def finish(self, error: Exception | None = None) -> None:
        # The caller may cancel at any moment.
        try:
            if error:
                self.future.set_exception(error)
            elif len(self._parts) == 1:
                self.future.set_result(self._parts[0])
            else:
                parts = sorted(self._parts.items())
                self.future.set_result([result for _, part in parts for result in part])
        except InvalidStateError:
            pass


class Piece(Struct, frozen=True):
    job: Job
    start: int
    items: Sequence[Item]


Waiting: TypeAlias = dict[Future[list[Any]], Job]
"""The jobs with images not yet begun, oldest first."""


def take_batch(waiting: Waiting, quick_first: bool = False) -> list[Piece]:
    """Take up to one batch from the oldest jobs. It never waits for a batch to fill.

    A job with images left goes to the back, so that a large one can't starve the others.
    """
    batch: list[Piece] = []
    count = size = 0
    jobs = list(waiting.values())
    if quick_first:
        jobs = [job for job in jobs if not job.slow] or jobs
    for job in jobs:
        if batch and job.task != batch[0].job.task:
            continue
        start, offsets = job.taken, job.offsets
        fitting = bisect_right(offsets, offsets[start] + BATCH_BYTES - size) - 1
        # An image that is too large for any batch goes alone.
        end = job.taken = min(max(fitting, start + (not batch)), start + job.most - count)
        if end > start:
            count, size = count + end - start, size + offsets[end] - offsets[start]
            batch.append(Piece(job, start, job.items[start:end]))
            del waiting[job.future]
            if end < len(job.items):
                waiting[job.future] = job
        if count == job.most or size >= BATCH_BYTES:
            break
    return batch
