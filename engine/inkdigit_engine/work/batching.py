"""The queue of jobs, and how batches are cut from it. The caller does the locking."""

from collections.abc import Sequence
from concurrent.futures import Future, InvalidStateError
from typing import Any, NamedTuple, TypeAlias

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
        self.slow = most < BATCH_IMAGES or (bool(items) and size_of(items[0]) > _SLOW_BYTES)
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


class Piece(NamedTuple):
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
        start = job.taken
        for item in job.items[start : start + job.most - count]:
            item_size = size_of(item)
            if count and size + item_size > BATCH_BYTES:
                break
            count, size, job.taken = count + 1, size + item_size, job.taken + 1
        if job.taken > start:
            batch.append(Piece(job, start, job.items[start : job.taken]))
            del waiting[job.future]
            if job.taken < len(job.items):
                waiting[job.future] = job
        if count == batch[0].job.most or size >= BATCH_BYTES:
            break
    return batch
