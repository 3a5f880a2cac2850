"""The server's core: its models, its limits and its queue. It knows no transport."""

import time
from collections.abc import Sequence
from concurrent.futures import CancelledError, Future
from operator import attrgetter

from inkdigit_engine.errors import UnknownModelError
from inkdigit_engine.result import ModelInfo
from inkdigit_engine.work.items import Answer
from inkdigit_engine.work.listing import Limits, ModelList
from inkdigit_engine.work.pool import Pool
from inkdigit_engine.work.questions import Classify, Explain, Question, Read
from inkdigit_engine.work.task import Task
from inkdigit_server import errors
from inkdigit_server.admission import Room, Upload
from inkdigit_server.models.served import Models
from inkdigit_server.monitoring.logs import RequestLog
from inkdigit_server.monitoring.metrics import Tally
from inkdigit_server.monitoring.origin import Origin
from inkdigit_server.settings import MAX_EXPLAINED_IMAGES, Settings

# About what an image's result takes in memory, so that empty images can't queue for free.
_RESULT_BYTES = 1024
_LIMITS = Limits()
_QUESTIONS = {
    Classify: ("classify", attrgetter("status")),
    Read: ("read", attrgetter("status")),
    Explain: ("explain", attrgetter("result.status")),
}
_OUTCOMES: dict[type[Exception], str] = {
    UnknownModelError: "unknown_model",
    errors.ModelVersionError: "wrong_version",
    errors.InvalidRequestError: "invalid",
    errors.RequestTooLargeError: "too_large",
    errors.UnauthenticatedError: "unauthenticated",
    errors.UnavailableError: "unavailable",
}


class Service:
    """Safe to share between threads. No method blocks, but for `drain`."""

    def __init__(self, settings: Settings) -> None:
        self._room = Room(settings.queue_mib * 2**20)
        self._tally = Tally()
        self._log = RequestLog(settings.log_requests)
        self._pool = Pool(
            settings.workers, seconds=settings.image_seconds, on_batch=self._tally.ran_batch
        )
        try:
            self._models = Models(settings, self._pool.workers[0])
        except BaseException:
            self._pool.close()
            raise

    @property
    def listing(self) -> ModelList:
        return self._models.listing

    @property
    def ready(self) -> bool:
        return self._room.open

    def ask(
        self,
        images: Sequence[bytes],
        model: str,
        question: Question[Answer],
        origin: Origin,
        *,
        version: str = "",
    ) -> Future[list[Answer]]:
        """Accept a request or raise. Cancel the future once its caller has gone."""
        began, count = time.perf_counter(), len(images)
        self.check_count(count, MAX_EXPLAINED_IMAGES if type(question) is Explain else None)
        served = self._models.find(model, version, question.needs_lines)
        size, info = sum(map(len, images)) + _RESULT_BYTES * count, served.info
        kind, status_of = _QUESTIONS[type(question)]

        def done(future: Future[list[Answer]]) -> None:
            self._room.release(size)
            seconds = time.perf_counter() - began
            try:
                statuses = map(status_of, future.result())
            except CancelledError:
                self._tally.unanswered(origin.face, outcome := "cancelled")
            except Exception:
                return  # The face is given the error, and reports it to `refused`.
            else:
                self._tally.answered(origin.face, kind, info.name, seconds, statuses)
                outcome = "ok"
            if self._log.everything:
                fields = {"model": info.name, "model_version": info.version, "images": count}
                self._log.write(origin, outcome, kind, **fields, ms=round(seconds * 1000, 2))

        self._room.admit(size)
        future = self._pool.submit(Task(served, question), images)
        future.add_done_callback(done)
        return future

    def model_info(self, name: str, version: str = "", lines: bool = False) -> ModelInfo:
        return self._models.find(name, version, lines).info

    def check_count(self, images: int, most: int | None = None) -> None:
        """Lets a face refuse millions of tiny images before it unpacks them."""
        most = most or _LIMITS.max_request_images
        if images > most:
            raise errors.RequestTooLargeError(
                f"{images:,} images is over the limit of {most:,} a request. Split the request."
            )

    def upload(self) -> Upload:
        return Upload(self._room, _LIMITS.max_request_bytes)

    def refused(self, origin: Origin, error: BaseException) -> None:
        """Count and log an error that a face is about to answer with."""
        # A cancelled request was accepted, and so has been counted.
        if isinstance(error, Exception) and not isinstance(error, CancelledError):
            outcome = next((o for kind, o in _OUTCOMES.items() if isinstance(error, kind)), "error")
            self._tally.unanswered(origin.face, outcome)
            self._log.refusal(origin, outcome, str(error))

    def metrics(self) -> tuple[bytes, str]:
        """Return the text for Prometheus, and its content type."""
        from inkdigit_server.monitoring.exposition import Exposition

        return Exposition(self._tally, self._room, self._models, self._pool.workers).render()

    def drain(self, seconds: float) -> bool:
        """Refuse new requests, and return whether the accepted ones finished in time."""
        return self._room.drain(seconds)

    def close(self) -> None:
        self._models.close()
        self._pool.close()
