"""The server's core: its models, its limits and its queue. It knows no transport."""

from collections.abc import Sequence
from concurrent.futures import Future

from inkdigit_engine.catalog import Catalog
from inkdigit_engine.errors import UnknownModelError
from inkdigit_engine.reading.reader import Reader
from inkdigit_engine.result import ModelInfo
from inkdigit_engine.work.items import Answer
from inkdigit_engine.work.pool import Pool
from inkdigit_engine.work.questions import Question
from inkdigit_engine.work.runners import Task
from inkdigit_engine.work.shelf import Shelf
from inkdigit_server.admission import Room, Upload
from inkdigit_server.errors import ModelVersionError, RequestTooLargeError
from inkdigit_server.origin import Origin
from inkdigit_server.settings import Settings

# About what an image's result takes in memory, so that empty images can't queue for free.
_RESULT_BYTES = 1024


class Service:
    def __init__(self, settings: Settings) -> None:
        catalog, workers = Catalog(settings.models, settings.default_model), settings.workers
        catalog.get()
        shelf = Shelf(catalog)
        self.listing = shelf.load_all(workers)
        # Only what is loaded now: a name from a caller must never reach the disk.
        self._models = shelf.loaded
        self._room = Room(settings.queue_mib * 2**20)
        self._pool = Pool(workers)

    def ask(
        self,
        images: Sequence[bytes],
        model: str,
        question: Question[Answer],
        origin: Origin,
        *,
        version: str = "",
        inline: bool = False,
    ) -> Future[list[Answer]]:
        """Accept a request or raise. Cancel the future once its caller has gone.

        `inline` is as in `Pool.submit`.
        """
        self.check_count(len(images))
        self.model_info(model, version, question.needs_lines)
        task = Task(self._model(model, question.needs_lines), question)
        size = sum(map(len, images)) + _RESULT_BYTES * len(images)
        self._room.admit(size)
        future = self._pool.submit(task, images, inline=inline)
        future.add_done_callback(lambda _: self._room.release(size))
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
        return self._room.drain(seconds)

    @property
    def ready(self) -> bool:
        return self._room.open

    def model_info(self, name: str, version: str = "", lines: bool = False) -> ModelInfo:
        info = self._model(name, lines).info
        if version and version != info.version:
            raise ModelVersionError(f"The model {info.name!r} is at version {info.version}.")
        return info

    def upload(self) -> Upload:
        return Upload(self._room, self.listing.limits.max_request_bytes)

    def refused(self, origin: Origin, error: Exception) -> None:
        pass

    def metrics(self) -> tuple[bytes, str]:
        return b"", "text/plain"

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
