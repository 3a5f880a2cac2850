"""Counts what the server does. Every request passes the front process, so these are the sums."""

import threading
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial

from inkdigit_engine.result import Status

_SECONDS = tuple(step * 10**power / 10**4 for power in range(6) for step in (2.5, 5, 10))
_IMAGES = tuple(2**power for power in range(9))


class Histogram:
    def __init__(self, bounds: Sequence[float]) -> None:
        self.bounds = bounds
        self.counts = [0] * (len(bounds) + 1)
        self.total = 0.0

    def add(self, value: float) -> None:
        self.counts[bisect_left(self.bounds, value)] += 1
        self.total += value


class Tally:
    """Plain numbers under one lock, since prometheus_client's take one each, and a label search."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.requests: dict[tuple[str, str], int] = defaultdict(int)
        self.seconds: dict[tuple[str, str], Histogram] = defaultdict(partial(Histogram, _SECONDS))
        self.images: dict[tuple[str, str], dict[Status, int]] = defaultdict(
            lambda: dict.fromkeys(Status, 0)
        )
        self.batches = Histogram(_IMAGES)
        self.busy_seconds = 0.0

    def answered(
        self, face: str, question: str, model: str, seconds: float, statuses: Iterable[Status]
    ) -> None:
        with self.lock:
            self.requests[face, "ok"] += 1
            self.seconds[face, question].add(seconds)
            counts = self.images[model, question]
            for status in statuses:
                counts[status] += 1

    def unanswered(self, face: str, outcome: str) -> None:
        with self.lock:
            self.requests[face, outcome] += 1

    def ran_batch(self, images: int, seconds: float) -> None:
        with self.lock:
            self.batches.add(images)
            self.busy_seconds += seconds
