"""The engine in this process, with worker processes for large jobs."""

from collections.abc import Sequence
from concurrent.futures import Future
from pathlib import Path

from inkdigit.errors import UsageError
from inkdigit.versions import check_version, name_and_version
from inkdigit_engine.catalog import Catalog
from inkdigit_engine.cores import usable_cores
from inkdigit_engine.result import ModelInfo
from inkdigit_engine.work.items import Answer, Item
from inkdigit_engine.work.listing import Limits, ModelList
from inkdigit_engine.work.pool import Pool
from inkdigit_engine.work.questions import Question
from inkdigit_engine.work.task import Task


class Embedded:
    def __init__(self, folder: Path | None, workers: int | None, isolate: bool) -> None:
        try:
            self._catalog = Catalog(folder)
        except OSError as error:
            raise UsageError(f"The model folder {folder}: {error.strerror}.") from None
        self.workers = workers or usable_cores()
        self.limits = Limits()
        self._pool = Pool(self.workers, lazy=not isolate)

    def models(self) -> ModelList:
        return self._catalog.listing(self.workers)

    def model_info(self, model: str, lines: bool) -> ModelInfo:
        name, version = name_and_version(model)
        return check_version(self._catalog.open(name, lines).info, version)

    def resolve(self, model: str, lines: bool) -> str:
        # A model stays as it was loaded, so its version needs checking only once.
        self.model_info(model, lines)
        return name_and_version(model)[0]

    def submit(
        self, model: str, question: Question[Answer], items: Sequence[Item], *, inline: bool = False
    ) -> Future[list[Answer]]:
        task = Task(self._catalog.open(model, question.needs_lines), question)
        return self._pool.submit(task, items, inline=inline)

    def warm_up(self) -> None:
        self._pool.warm_up()

    def close(self) -> None:
        self._pool.close()
