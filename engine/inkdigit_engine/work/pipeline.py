"""Runs an endless, slow or huge input through concurrent work, in order and in bounded memory."""

import contextvars
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future
from typing import Generic, TypeVar

from inkdigit_engine.limits import MAX_IMAGE_BYTES
from inkdigit_engine.work.items import BATCH_BYTES, BATCH_IMAGES

In = TypeVar("In")
Out = TypeVar("Out")

WINDOW_BYTES = MAX_IMAGE_BYTES


class Pipeline(Generic[In, Out]):
    """Cuts `source` into batches, calls `start` on each, and yields the outcomes in order.

    A thread reads `source`, so that finished work is yielded while the source has nothing
    to give. An error of `source` is raised after the outcomes before it. So is one of
    `start`, unless a second try succeeds once that earlier work is out of the way.
    """

    def __init__(
        self,
        source: Iterable[In],
        size_of: Callable[[In], int],
        start: Callable[[list[In]], Future[Out]],
        *,
        window: int,
        batch_items: int = BATCH_IMAGES,
    ) -> None:
        self._source, self._size_of, self._start = source, size_of, start
        self._window, self._batch_items = window, batch_items
        self._changed = threading.Condition()
        self._filling: list[In] = []
        self._filling_bytes = 0
        self._started: deque[tuple[Future[Out], int]] = deque()
        self._started_bytes = 0
        self._ended = self._closed = self._refused = False
        self._error: BaseException | None = None

    def __iter__(self) -> Iterator[Out]:
        context = contextvars.copy_context()
        # A daemon, because nothing can interrupt a source that blocks for ever.
        threading.Thread(target=context.run, args=[self._read], daemon=True).start()
        try:
            while future := self._next_done():
                yield future.result()
            if self._error:
                raise self._error
        finally:
            self.close()
            # Its traceback leads back here, and the cycle would keep a batch in memory.
            self._error = None

    def close(self) -> None:
        """Stop reading and cancel the work not yet done. Safe from any thread."""
        with self._changed:
            self._closed = True
            self._filling = []
            started = list(self._started)
            self._changed.notify_all()
        for future, _ in started:
            future.cancel()

    def _next_done(self) -> Future[Out] | None:
        with self._changed:
            while not self._closed:
                if self._started and self._started[0][0].done():
                    future, size = self._started.popleft()
                    self._started_bytes -= size
                    self._changed.notify_all()
                    return future
                # A batch goes part-filled only if there is nothing else to wait for.
                if self._filling and (not self._started or (self._ended and self._has_room())):
                    self._start_batch()
                elif self._ended and not self._started:
                    return None
                else:
                    self._changed.wait()
        raise CancelledError

    def _read(self) -> None:
        try:
            for item in self._source:
                if not self._add(item, self._size_of(item)):
                    break
        except BaseException as error:
            self._error = self._error or error
        with self._changed:
            self._ended = True
            self._changed.notify_all()

    def _add(self, item: In, size: int) -> bool:
        """Put `item` in a batch, and return whether more are wanted."""
        with self._changed:
            if self._filling_bytes + size > BATCH_BYTES:
                self._flush()
            if self._closed or self._ended:
                return False
            self._filling.append(item)
            self._filling_bytes += size
            if len(self._filling) >= self._batch_items or self._filling_bytes >= BATCH_BYTES:
                self._flush()
            elif not self._started:
                self._changed.notify_all()
            return not (self._closed or self._ended)

    def _flush(self) -> None:
        while self._filling and not self._closed:
            if self._has_room():
                self._start_batch()
            else:
                self._changed.wait()

    def _has_room(self) -> bool:
        return not self._started or (
            not self._refused
            and len(self._started) < self._window
            and self._started_bytes + self._filling_bytes <= WINDOW_BYTES
        )

    def _start_batch(self) -> None:
        try:
            future = self._start(self._filling)
        except Exception as error:
            self._refused = True
            if not self._started:
                self._error, self._ended, self._filling = error, True, []
                self._changed.notify_all()
        else:
            self._started.append((future, self._filling_bytes))
            self._started_bytes += self._filling_bytes
            self._filling, self._filling_bytes, self._refused = [], 0, False
            future.add_done_callback(self._wake)

    def _wake(self, _: Future[Out]) -> None:
        with self._changed:
            self._changed.notify_all()
