"""The engine in this process, with worker processes for large jobs."""

import threading
from collections.abc import Sequence
from concurrent.futures import Future
from pathlib import Path

from inkdigit.errors import UsageError
from inkdigit_engine.catalog import Catalog
from inkdigit_engine.cores import usable_cores
from inkdigit_engine.result import ModelInfo, Result
from inkdigit_engine.work.items import Item
from inkdigit_engine.work.listing import Limits, ModelList
from inkdigit_engine.work.pool import Pool
from inkdigit_engine.work.runners import Model, Task


class Embedded:
    def __init__(self, folder: Path | None, workers: int | None, isolate: bool) -> None:
        try:
            self._catalog = Catalog(folder)
        except OSError as error:
            raise UsageError(f"The model folder {folder}: {error.strerror}.") from None
        self.workers = workers or usable_cores()
        self.limits = Limits()
        self._models: dict[str, Model] = {}
        self._loading = threading.Lock()
        self._pool = Pool(self.workers, lazy=not isolate)

    def models(self) -> ModelList:
        return ModelList(tuple(self._catalog.describe()), self._catalog.default, self.workers)

    def model_info(self, model: str) -> ModelInfo:
        return self._model(model).classifier.info

    def submit(
        self, model: str, runners_up: int, items: Sequence[Item], *, inline: bool = False
    ) -> Future[list[Result]]:
        return self._pool.submit(Task(self._model(model), runners_up), items, inline=inline)

    def close(self) -> None:
        self._pool.close()

    def _model(self, model: str) -> Model:
        model = model or self._catalog.default
        with self._loading:
            if model not in self._models:
                path = self._catalog.paths.get(model, Path(model))
                self._models[model] = Model.pin(self._catalog.get_or_open(model), path)
            return self._models[model]
