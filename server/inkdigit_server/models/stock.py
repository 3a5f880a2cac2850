"""The model files that have passed their check, kept in step with the model folder."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from inkdigit_engine.errors import ModelFileError
from inkdigit_engine.model_names import BUILT_IN, LINES, model_files, version_of
from inkdigit_engine.work.runners import Worker
from inkdigit_engine.work.task import BareFile
from inkdigit_server.models.folder import Folder

log = logging.getLogger(__name__)

_MAX_MODEL_BYTES = 2**31
"""Protobuf's own limit."""


@dataclass(eq=False)
class ModelFile(BareFile):
    reads_lines: bool = False


class _Refusal(NamedTuple):
    fault: str
    size: int
    version: str


class Stock:
    """For one thread at a time."""

    def __init__(self, folder: Path | None, default: str, worker: Worker) -> None:
        self.refusals = 0
        self._default = default
        # Our own are tested before release, and trying each would double the time to start.
        self._built_in = {
            name: _inspected(name, _read(path), worker, trial=False)
            for name, path in model_files(BUILT_IN).items()
        }
        self._own: dict[str, ModelFile] = {}
        self._refused: dict[str, _Refusal] = {}
        self._folder = Folder(folder) if folder else None
        self.update(lambda: worker)

    @property
    def files(self) -> dict[str, ModelFile]:
        return self._built_in | self._own

    def update(self, worker: Callable[[], Worker]) -> bool:
        """Take in the folder's changes, and return whether there were any."""
        changed = False
        for name, path in self._folder.changes() if self._folder else ():
            changed = True
            if path:
                self._take(name, path, worker)
            else:
                self._drop(name)
        return changed

    def _take(self, name: str, path: Path, worker: Callable[[], Worker]) -> None:
        content, old = b"", self.files.get(name)
        try:
            content = _read(path)
            same = old and old.content == content
            self._own[name] = old if old and same else _inspected(name, content, worker())
        except ModelFileError as error:
            last = self._refused.get(name)
            self._refused[name] = _Refusal(str(error), len(content), version_of(content))
            # A slow copy is refused at each pause, and is worth one line.
            if last and last == (str(error), last.size, version_of(content[: last.size])):
                return
            self.refusals += 1
            kept = f" Version {old.info.version} goes on serving." if old else ""
            log.warning("Skipping %s: %s%s", path, error, kept)
        else:
            self._refused.pop(name, None)

    def _drop(self, name: str) -> None:
        self._refused.pop(name, None)
        if name == self._default and name not in self._built_in:
            log.warning("The file of the default model %r is gone. It goes on serving.", name)
        else:
            self._own.pop(name, None)


def _read(path: Path) -> bytes:
    try:
        if path.stat().st_size >= _MAX_MODEL_BYTES:
            raise ModelFileError("it is over 2 GiB, the limit for a single ONNX file.")
        return path.read_bytes()
    except OSError as error:
        raise ModelFileError(f"{error.strerror}.") from None


def _inspected(name: str, content: bytes, worker: Worker, *, trial: bool = True) -> ModelFile:
    if not name.isprintable():
        raise ModelFileError("its name is not plain text. Rename it.")
    verdict = worker.inspect(name, content, trial=trial)
    if not verdict.info:
        raise ModelFileError(verdict.fault)
    if verdict.reads_lines and not name.endswith(LINES):
        raise ModelFileError(f"it is a line model. Name it NAME{LINES}.onnx, after its partner.")
    return ModelFile(verdict.info, content, verdict.reads_lines)
