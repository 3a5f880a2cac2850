"""The blocking client."""

import os
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import CancelledError
from functools import partial
from pathlib import Path
from typing import Self, TypeAlias, Unpack

from msgspec.structs import replace

from inkdigit.backend import Backend
from inkdigit.errors import CLOSED, UsageError
from inkdigit.inputs import ImageInput, as_iterable, to_item
from inkdigit.read_settings import ReadSettings, read_question
from inkdigit.versions import name_and_version
from inkdigit_engine.explanation import Explanation
from inkdigit_engine.reading_result import Reading
from inkdigit_engine.result import ModelInfo, Result
from inkdigit_engine.shell.environment import MODEL_VARIABLE
from inkdigit_engine.work.items import Answer, Item, size_of
from inkdigit_engine.work.listing import ModelList
from inkdigit_engine.work.pipeline import Pipeline
from inkdigit_engine.work.questions import Classify, Explain, Question

ModelChoice: TypeAlias = str | os.PathLike[str] | None


class Client:
    """Reads digits, on the server at `address` or, with none, on this machine's cores.

    Safe to share between threads. Close it, or use it in a `with` block.

    A call's `model` may be `NAME@VERSION`, and is then answered by that version or not at all.

    Args:
        address: `HOST:PORT` of an `inkdigit serve`. Several, in a list or joined by commas,
            share the work and stand in for each other. So do the addresses of one DNS name.
        models: Embedded: a folder of `.onnx` files, offered beside the built-in models.
        workers: Embedded: how many processes a large job uses. By default, one a core.
            Remote: how many workers to keep busy. By default, as many as the servers have.
        isolate: Embedded: start the workers now, and never decode in this process, so that
            even a small job survives an image that crashes a decoder.
        timeout: Remote: seconds that one request may take.
        connect_timeout: Remote: seconds to try a server that has never answered.
        retry_for: Remote: seconds to retry a server that is busy or restarting.
        token: Remote: the bearer token. By default, the variable `INKDIGIT_TOKEN`.
        token_in_clear: Remote: allow the token to leave this machine without TLS.
        tls: Remote: encrypt, and check the server's certificate. Any file below implies it.
        ca_file: Remote: the authorities to trust, in place of the public ones.
        cert_file: Remote: this client's certificate, for mutual TLS.
        key_file: Remote: its key, unless that is in `cert_file`.
    """

    def __init__(
        self,
        address: str | Iterable[str] | None = None,
        *,
        models: str | os.PathLike[str] | None = None,
        workers: int | None = None,
        isolate: bool = False,
        timeout: float = 120.0,
        connect_timeout: float = 3.0,
        retry_for: float = 30.0,
        token: str | None = None,
        token_in_clear: bool = False,
        tls: bool = False,
        ca_file: str | os.PathLike[str] | None = None,
        cert_file: str | os.PathLike[str] | None = None,
        key_file: str | os.PathLike[str] | None = None,
    ) -> None:
        self._backend: Backend
        self._closed = False
        if workers is not None and workers < 1:
            raise UsageError(f"`workers` is {workers}, but must be at least 1.")
        if address is None:
            from inkdigit.embedded import Embedded

            self._backend = Embedded(None if models is None else Path(models), workers, isolate)
            return
        from inkdigit.addresses import parse_addresses
        from inkdigit.connection import Connection, Patience
        from inkdigit.credentials import authorization, tls_credentials
        from inkdigit.remote import Remote

        if models is not None:
            raise UsageError("A server has its own models: use `inkdigit serve --models`.")
        addresses = parse_addresses(address)
        encryption = tls_credentials(tls, ca_file, cert_file, key_file)
        metadata = authorization(token, () if encryption or token_in_clear else addresses)
        patience = Patience(timeout, connect_timeout, retry_for)
        self._backend = Remote(Connection(addresses, encryption, metadata, patience), workers)

    def classify(
        self,
        images: Iterable[ImageInput] | ImageInput,
        *,
        model: ModelChoice = None,
        runners_up: int = 0,
    ) -> Generator[Result, None, None]:
        """Yield a result for each image, in order and in bounded memory.

        A bad image gives a result with the status `error`. `images` is read a little ahead
        of the results, on another thread.
        """
        return self._answers(images, model, classify_question(runners_up))

    def classify_one(
        self, image: ImageInput, *, model: ModelChoice = None, runners_up: int = 0
    ) -> Result:
        return self._answer(image, model, classify_question(runners_up))

    def read(
        self,
        images: Iterable[ImageInput] | ImageInput,
        *,
        model: ModelChoice = None,
        **options: Unpack[ReadSettings],
    ) -> Generator[Reading, None, None]:
        """Like `classify`, for images of whole numbers, rows and pages."""
        return self._answers(images, model, read_question(options))

    def read_one(
        self, image: ImageInput, *, model: ModelChoice = None, **options: Unpack[ReadSettings]
    ) -> Reading:
        return self._answer(image, model, read_question(options))

    def explain(self, image: ImageInput, *, model: ModelChoice = None) -> Explanation:
        """Return what `classify_one` would, with a PNG of each step and layer that led to it."""
        return self._answer(image, model, Explain())

    def models(self) -> ModelList:
        """List the models. `default` is the one that this client uses when a call names none."""
        chosen, _ = name_and_version(self._name(None))
        listing = self._backend.models()
        return replace(listing, default=chosen or listing.default)

    def model_info(self, model: ModelChoice = None) -> ModelInfo:
        return self._backend.model_info(self._name(model), False)

    def reader_info(self, model: ModelChoice = None) -> ModelInfo:
        """Describe a model as `read` uses it: the version also covers its line model."""
        return self._backend.model_info(self._name(model), True)

    def warm_up(self) -> None:
        """Start an embedded client's workers in the background, ahead of a large job."""
        self._check_open()
        self._backend.warm_up()

    def close(self) -> None:
        self._closed = True
        self._backend.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _check_open(self) -> None:
        if self._closed:
            raise UsageError(CLOSED)

    def _name(self, model: ModelChoice) -> str:
        self._check_open()
        return os.fspath(model) if model else os.environ.get(MODEL_VARIABLE, "")

    def _answer(self, image: ImageInput, model: ModelChoice, question: Question[Answer]) -> Answer:
        name = self._backend.resolve(self._name(model), question.needs_lines)
        item = to_item(image, self._backend.limits.max_image_bytes)
        try:
            return self._backend.submit(name, question, [item], inline=True).result()[0]
        except CancelledError:
            raise UsageError(CLOSED) from None

    def _answers(
        self,
        images: Iterable[ImageInput] | ImageInput,
        model: ModelChoice,
        question: Question[Answer],
    ) -> Generator[Answer, None, None]:
        batches = until_closed(self._batches(images, model, question))
        return (answer for batch in batches for answer in batch)

    def _batches(
        self,
        images: Iterable[ImageInput] | ImageInput,
        model: ModelChoice,
        question: Question[Answer],
    ) -> Pipeline[Item, list[Answer]]:
        # An unknown model is refused now, and not at the first result.
        name = self._backend.resolve(self._name(model), question.needs_lines)
        start = partial(self._backend.submit, name, question)
        max_bytes = self._backend.limits.max_image_bytes
        items = (to_item(image, max_bytes) for image in as_iterable(images))
        # One batch at work and one waiting for each worker, and one being answered.
        window = 2 * self._backend.workers + 1
        return Pipeline(items, size_of, start, window=window, batch_items=question.batch_images)


def classify_question(runners_up: int) -> Classify:
    if runners_up < 0:
        raise UsageError(f"`runners_up` is {runners_up}, but can't be negative.")
    # The most that the API can carry, and more than any model has labels.
    return Classify(int(min(runners_up, 2**31 - 1)))


def until_closed(batches: Iterable[list[Answer]]) -> Iterator[list[Answer]]:
    try:
        yield from batches
    except CancelledError:
        raise UsageError(CLOSED) from None
