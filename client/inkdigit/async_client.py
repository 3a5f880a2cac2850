"""The asyncio client: the blocking one, kept off the event loop."""

import asyncio
import os
from collections.abc import AsyncGenerator, AsyncIterable, Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import aclosing
from functools import partial
from typing import Self, TypedDict, TypeVar, Unpack

from inkdigit.client import Client, ModelChoice, classify_question, until_closed
from inkdigit.errors import CLOSED, UsageError
from inkdigit.inputs import ImageInput
from inkdigit.read_settings import ReadSettings, read_question
from inkdigit_engine.explanation import Explanation
from inkdigit_engine.reading_result import Reading
from inkdigit_engine.result import ModelInfo, Result
from inkdigit_engine.work.items import Answer
from inkdigit_engine.work.listing import ModelList
from inkdigit_engine.work.questions import Question

T = TypeVar("T")

# Threads start only as calls need them. The loop's own few would be used up by open streams.
_MOST_CALLS = 1024


class Options(TypedDict, total=False):
    """The keyword arguments of `Client`."""

    models: str | os.PathLike[str] | None
    workers: int | None
    isolate: bool
    timeout: float
    connect_timeout: float
    retry_for: float
    token: str | None
    token_in_clear: bool
    tls: bool
    ca_file: str | os.PathLike[str] | None
    cert_file: str | os.PathLike[str] | None
    key_file: str | os.PathLike[str] | None


class AsyncClient:
    """`Client` for asyncio, with the same arguments. Use it in an `async with` block."""

    def __init__(
        self, address: str | Iterable[str] | None = None, **options: Unpack[Options]
    ) -> None:
        self._client = Client(address, **options)
        self._threads = ThreadPoolExecutor(_MOST_CALLS, thread_name_prefix="inkdigit")
        self._closed = False

    async def classify(
        self,
        images: AsyncIterable[ImageInput] | Iterable[ImageInput] | ImageInput,
        *,
        model: ModelChoice = None,
        runners_up: int = 0,
    ) -> AsyncGenerator[Result, None]:
        """Like `Client.classify`, for `async for`. `images` may also be an async iterable."""
        question = classify_question(runners_up)
        async with aclosing(self._answers(images, model, question)) as results:
            async for result in results:
                yield result

    async def classify_one(
        self, image: ImageInput, *, model: ModelChoice = None, runners_up: int = 0
    ) -> Result:
        return await self._call(
            partial(self._client.classify_one, image, model=model, runners_up=runners_up)
        )

    def read(
        self,
        images: AsyncIterable[ImageInput] | Iterable[ImageInput] | ImageInput,
        *,
        model: ModelChoice = None,
        **options: Unpack[ReadSettings],
    ) -> AsyncGenerator[Reading, None]:
        """Like `Client.read`, for `async for`. `images` may also be an async iterable."""
        return self._answers(images, model, read_question(options))

    async def read_one(
        self, image: ImageInput, *, model: ModelChoice = None, **options: Unpack[ReadSettings]
    ) -> Reading:
        return await self._call(partial(self._client.read_one, image, model=model, **options))

    async def explain(self, image: ImageInput, *, model: ModelChoice = None) -> Explanation:
        return await self._call(partial(self._client.explain, image, model=model))

    async def models(self) -> ModelList:
        return await self._call(self._client.models)

    async def model_info(self, model: ModelChoice = None) -> ModelInfo:
        return await self._call(partial(self._client.model_info, model))

    async def reader_info(self, model: ModelChoice = None) -> ModelInfo:
        return await self._call(partial(self._client.reader_info, model))

    async def warm_up(self) -> None:
        self._client.warm_up()

    async def close(self) -> None:
        self._closed = True
        await asyncio.to_thread(self._client.close)
        self._threads.shutdown(wait=False)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _answers(
        self,
        images: AsyncIterable[ImageInput] | Iterable[ImageInput] | ImageInput,
        model: ModelChoice,
        question: Question[Answer],
    ) -> AsyncGenerator[Answer, None]:
        bridge = None
        if isinstance(images, AsyncIterable):
            images = bridge = _Bridge(images)
        pipeline = await self._call(partial(self._client._batches, images, model, question))
        next_batch = partial(next, until_closed(pipeline), None)
        try:
            while batch := await self._call(next_batch):
                for answer in batch:
                    yield answer
        finally:
            pipeline.close()
            if bridge:
                bridge.close()

    async def _call(self, function: Callable[[], T]) -> T:
        if self._closed:
            raise UsageError(CLOSED)
        return await asyncio.get_running_loop().run_in_executor(self._threads, function)


class _Bridge:
    """Lets another thread iterate over an async iterable of the running loop."""

    def __init__(self, images: AsyncIterable[ImageInput]) -> None:
        self._images = aiter(images)
        self._loop = asyncio.get_running_loop()
        self._pending: Future[list[ImageInput]] = Future()

    def __iter__(self) -> Iterator[ImageInput]:
        while True:
            self._pending = asyncio.run_coroutine_threadsafe(self._next(), self._loop)
            if not (images := self._pending.result()):
                return
            yield from images

    def close(self) -> None:
        self._pending.cancel()

    async def _next(self) -> list[ImageInput]:
        try:
            return [await anext(self._images)]
        except StopAsyncIteration:
            return []
