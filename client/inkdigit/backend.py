"""What a client needs from the engine, be it in this process or on a server."""

from collections.abc import Sequence
from concurrent.futures import Future
from typing import Protocol

from inkdigit_engine.result import ModelInfo
from inkdigit_engine.work.items import Answer, Item
from inkdigit_engine.work.listing import Limits, ModelList
from inkdigit_engine.work.questions import Question


class Backend(Protocol):
    """A `model` is a name or a file, perhaps with `@VERSION`, and "" is the default one."""

    @property
    def workers(self) -> int: ...

    @property
    def limits(self) -> Limits: ...

    def models(self) -> ModelList: ...

    def model_info(self, model: str, lines: bool) -> ModelInfo:
        """With `lines`, the version also covers the line model."""

    def resolve(self, model: str, lines: bool) -> str:
        """Return what to pass to `submit` throughout a job. An unknown model is refused."""

    def submit(
        self, model: str, question: Question[Answer], items: Sequence[Item], *, inline: bool = False
    ) -> Future[list[Answer]]:
        """Start on a batch. With `inline`, the work may be done before this returns."""

    def warm_up(self) -> None: ...

    def close(self) -> None: ...
