"""What a client needs from the engine, be it in this process or on a server."""

from collections.abc import Sequence
from concurrent.futures import Future
from typing import Protocol

from inkdigit_engine.result import ModelInfo, Result
from inkdigit_engine.work.items import Item
from inkdigit_engine.work.listing import Limits, ModelList


class Backend(Protocol):
    """A `model` is a name or a file, and "" is the default one."""

    @property
    def workers(self) -> int: ...

    @property
    def limits(self) -> Limits: ...

    def models(self) -> ModelList: ...

    def model_info(self, model: str) -> ModelInfo: ...

    def submit(
        self, model: str, runners_up: int, items: Sequence[Item], *, inline: bool = False
    ) -> Future[list[Result]]:
        """Start on a batch. With `inline`, the work may be done before this returns."""

    def close(self) -> None: ...
