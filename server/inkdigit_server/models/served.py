"""The models being served, which change while requests are answered."""

import logging
import threading
import time

from inkdigit_engine.model_names import DEFAULT_MODEL, LINES, paired, unknown_model
from inkdigit_engine.work.listing import ModelList
from inkdigit_engine.work.runners import Worker, WorkerError
from inkdigit_engine.work.task import BareModels
from inkdigit_server.errors import ModelVersionError
from inkdigit_server.models.stock import ModelFile, Stock
from inkdigit_server.settings import Settings

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.5
_INSPECTOR_IDLE_POLLS = 10
INSISTED_SECONDS = 60
MAX_RETIRED = 8


class Models:
    """Safe to share between threads. A name from a caller never reaches the disk."""

    def __init__(self, settings: Settings, worker: Worker) -> None:
        """`worker` checks the files that are there at the start, and is then free."""
        self._settings = settings
        self._default = settings.default_model or DEFAULT_MODEL
        self.stock = Stock(settings.models, self._default, worker)
        self._served: dict[tuple[str, bool], BareModels] = {}
        self._insisted: dict[tuple[str, bool, str], tuple[float, BareModels]] = {}
        self._inspector: Worker | None = None
        self._closed = threading.Event()
        self._publish()
        self.find("", "", False)
        if settings.models:
            threading.Thread(target=self._watch, name="models", daemon=True).start()

    def find(self, name: str, version: str, lines: bool) -> BareModels:
        """A replaced version still answers a job that has been insisting on it."""
        name = name or self._default
        current = self._served.get((name, lines))
        if version:
            key = name, lines, version
            _, model = self._insisted.get(key, (0, current))
            if model and model.info.version == version:
                self._insisted[key] = time.monotonic(), model
                return model
        if not current:
            raise unknown_model(name, (info.name for info in self.listing.models))
        if version:
            raise ModelVersionError(
                f"The model {name!r} is at version {current.info.version}, "
                f"not {version[:100]!r}. Ask for that one, or for none."
            )
        return current

    def close(self) -> None:
        self._closed.set()
        self._dismiss_inspector()

    def _publish(self) -> None:
        files, served = self.stock.files, {}
        for name, file in files.items():
            if not file.reads_lines:
                served[name, False] = served[name, True] = BareModels(file.info, file)
                if (lines := files.get(name + LINES)) and lines.reads_lines:
                    served[name, True] = BareModels(paired(file.info, lines.info), file, lines)
        models, readers = (
            tuple(model.info for key, model in served.items() if key[1] == lines)
            for lines in (False, True)
        )
        self._served = served
        self.listing = ModelList(models, self._default, self._settings.workers, readers=readers)

    def _watch(self) -> None:
        idle_polls = 0
        while not self._closed.wait(_POLL_SECONDS):
            before = self.stock.files
            try:
                changed = self.stock.update(self._hire_inspector)
            except WorkerError as error:
                log.warning("%s A changed model could not be checked yet.", error)
                changed = True
            if changed:
                self._publish()
                _log_changes(before, self.stock.files)
            idle_polls = 0 if changed else idle_polls + 1
            if idle_polls == _INSPECTOR_IDLE_POLLS:
                self._dismiss_inspector()
            self._retire()

    def _hire_inspector(self) -> Worker:
        """A process apart from the pool, so that a file that hangs it holds up no request."""
        self._inspector = worker = self._inspector or Worker(self._settings.image_seconds)
        return worker

    def _dismiss_inspector(self) -> None:
        worker, self._inspector = self._inspector, None
        if worker:
            worker.close()

    def _retire(self) -> None:
        current = {(*key, model.info.version) for key, model in self._served.items()}
        used = {key: at for key, (at, _) in self._insisted.copy().items() if key not in current}
        for place, key in enumerate(sorted(used, key=used.__getitem__, reverse=True)):
            if place >= MAX_RETIRED or time.monotonic() - used[key] > INSISTED_SECONDS:
                del self._insisted[key]


def _log_changes(before: dict[str, ModelFile], after: dict[str, ModelFile]) -> None:
    for name, file in after.items():
        if file is not before.get(name):
            log.info("Serving %r at version %s.", name, file.info.version)
    for name in before.keys() - after.keys():
        log.info("No longer serving %r.", name)
