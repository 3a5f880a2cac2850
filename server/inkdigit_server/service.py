"""The server's core: its models, its limits and its queue. It knows no transport."""

import threading
from collections.abc import Sequence
from concurrent.futures import Future

from inkdigit_engine.catalog import Catalog
from inkdigit_engine.errors import UnknownModelError
from inkdigit_engine.reading.reader import Reader
from inkdigit_engine.work.items import Answer
from inkdigit_engine.work.pool import Pool
from inkdigit_engine.work.questions import Question
from inkdigit_engine.work.runners import Task
from inkdigit_engine.work.shelf import Shelf
from inkdigit_server.errors import RequestTooLargeError, UnavailableError
from inkdigit_server.settings import MAX_QUEUED_REQUESTS

# About what an image's result takes in memory, so that empty images can't queue for free.
_RESULT_BYTES = 1024


class Service:
    def __init__(self, catalog: Catalog, workers: int, queue_bytes: int) -> None:
        catalog.get()
        shelf = Shelf(catalog)
        self.listing = shelf.load_all(workers)
        # Only what is loaded now: a name from a caller must never reach the disk.
        self._models = shelf.loaded
        self._queue_bytes = queue_bytes
        self._held_bytes = self._held_requests = 0
        self._accepting = True
        self._changed = threading.Condition()
        self._pool = Pool(workers)

    def ask(
        self,
        images: Sequence[bytes],
        model: str,
        question: Question[Answer],
        *,
        inline: bool = False,
    ) -> Future[list[Answer]]:
        """Accept a request or raise. Cancel the future once its caller has gone.

        `inline` is as in `Pool.submit`.
        """
        self.check_count(len(images))
        task = Task(self._model(model, question.needs_lines), question)
        size = sum(map(len, images)) + _RESULT_BYTES * len(images)
        self._admit(size)
        future = self._pool.submit(task, images, inline=inline)
        future.add_done_callback(lambda _: self._release(size))
        return future

    def check_count(self, images: int) -> None:
        """Lets a face refuse millions of tiny images before it unpacks them."""
        most = self.listing.limits.max_request_images
        if images > most:
            raise RequestTooLargeError(
                f"{images:,} images is over the limit of {most:,} a request. Split the request."
            )

    def drain(self, seconds: float) -> bool:
        """Refuse new requests, and return whether the accepted ones finished in time."""
        with self._changed:
            self._accepting = False
            return self._changed.wait_for(lambda: not self._held_requests, seconds)

    def close(self) -> None:
        self._pool.close()

    def _model(self, name: str, lines: bool) -> Reader:
        try:
            return self._models[name or self.listing.default, lines]
        except KeyError:
            # Cut short, because gRPC drops a status whose message is too long.
            known = ", ".join(each for each, has_lines in self._models if has_lines == lines)
            raise UnknownModelError(
                f"There is no model named {name[:100]!r}. The models: {known[:1000]}."
            ) from None

    def _admit(self, size: int) -> None:
        with self._changed:
            if not self._accepting:
                raise UnavailableError("The server is stopping. Try again shortly.")
            # An empty queue takes any request, or retrying a large one could never succeed.
            if self._held_requests and (
                self._held_bytes + size > self._queue_bytes
                or self._held_requests >= MAX_QUEUED_REQUESTS
            ):
                raise UnavailableError("The server is busy: its queue is full. Try again shortly.")
            self._held_bytes += size
            self._held_requests += 1

    def _release(self, size: int) -> None:
        with self._changed:
            self._held_bytes -= size
            self._held_requests -= 1
            if not self._accepting:
                self._changed.notify_all()
