"""The models that can be asked for by name: the built-in ones, and those in a folder."""

import logging
import os
import threading
from pathlib import Path

from inkdigit_engine.classifier import Classifier
from inkdigit_engine.errors import ModelFileError
from inkdigit_engine.model_names import BUILT_IN, DEFAULT_MODEL, LINES, model_files, unknown_model
from inkdigit_engine.reading.line_model import LineModel, is_line_model
from inkdigit_engine.reading.reader import Reader
from inkdigit_engine.result import ModelInfo
from inkdigit_engine.work.listing import ModelList

log = logging.getLogger(__name__)


class Catalog:
    """Loads each model on first use, and keeps it whatever becomes of its file.

    A model in `folder` replaces a built-in one of its name. Safe to share between threads.
    """

    def __init__(self, folder: Path | None = None, default: str | None = None) -> None:
        self.default = default or DEFAULT_MODEL
        self.paths = model_files(BUILT_IN) | (model_files(folder) if folder else {})
        self._loaded: dict[tuple[str, bool], Reader] = {}
        self._loading = threading.RLock()

    def get(self, name: str = "") -> Classifier:
        """Return the model of that name, or the default one. A name is never a path."""
        return self.get_or_open(self._known(name))

    def get_or_open(self, name_or_file: str | os.PathLike[str]) -> Classifier:
        """Like `get`, but also takes an `.onnx` file. For local callers only."""
        return self.open(name_or_file, lines=False).characters

    def reader(self, name: str = "") -> Reader:
        """Return the model of that name with its line model, if it has one. Never a path."""
        return self.open(self._known(name), lines=True)

    def open(self, name_or_file: str | os.PathLike[str], lines: bool) -> Reader:
        """Return a model, with its line model if `lines`. For local callers only.

        The same request always gives the same object.
        """
        key = text, _ = os.fspath(name_or_file) or self.default, lines
        with self._loading:
            if key not in self._loaded:
                self._loaded[key] = self._with_lines(text) if lines else self._alone(text)
            return self._loaded[key]

    def describe(self) -> list[ModelInfo]:
        """Load and describe every model but the line models, which go by their partners' names.

        A broken file is logged and costs the others nothing.
        """
        names = [
            name
            for name, path in self.paths.items()
            if not (name.endswith(LINES) and is_line_model(path))
        ]
        return self._infos(names, lines=False)

    def listing(self, workers: int) -> ModelList:
        """A broken line model is logged, and its partner still classifies."""
        models = self.describe()
        readers = self._infos([info.name for info in models], lines=True)
        return ModelList(tuple(models), self.default, workers, readers=tuple(readers))

    def _infos(self, names: list[str], lines: bool) -> list[ModelInfo]:
        infos = []
        for name in names:
            try:
                infos.append(self.open(name, lines).info)
            except ModelFileError as error:
                log.warning("Skipping %s", error)
        return infos

    def _known(self, name: str) -> str:
        name = name or self.default
        if name not in self.paths:
            raise unknown_model(name, self.paths)
        return name

    def _alone(self, text: str) -> Reader:
        is_file = text.lower().endswith(".onnx")
        return Reader(_classifier(Path(text) if is_file else self.paths[self._known(text)]))

    def _with_lines(self, text: str) -> Reader:
        characters = self.get_or_open(text)
        if text in self.paths:
            path = self.paths.get(text + LINES)
        else:
            beside = Path(text).with_stem(Path(text).stem + LINES)
            path = beside if beside.exists() else None
        return Reader(characters, LineModel.from_file(path) if path else None)


def _classifier(path: Path) -> Classifier:
    try:
        return Classifier.from_file(path)
    except ModelFileError:
        if not is_line_model(path):
            raise
    raise ModelFileError(
        f"{path.name} is a line model, and can't be used alone. "
        f"`inkdigit read` uses it with the model {path.stem.removesuffix(LINES)!r}."
    )
