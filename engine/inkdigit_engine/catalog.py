"""The models that can be asked for by name: the built-in ones, and those in a folder."""

import logging
import os
from pathlib import Path

from inkdigit_engine.classifier import Classifier
from inkdigit_engine.errors import ModelFileError, UnknownModelError
from inkdigit_engine.reading.line_model import LineModel, is_line_model
from inkdigit_engine.reading.reader import Reader
from inkdigit_engine.result import ModelInfo

BUILT_IN = Path(__file__).with_name("models")
DEFAULT_MODEL = "latin"
LINES = "-lines"
"""Ends the name of the line model that goes with a model of single characters."""

log = logging.getLogger(__name__)


class Catalog:
    """Loads each model on first use. A model in `folder` replaces a built-in one of its name."""

    def __init__(self, folder: Path | None = None, default: str | None = None) -> None:
        self.default = default or DEFAULT_MODEL
        self.paths = _model_files(BUILT_IN) | (_model_files(folder) if folder else {})
        self._loaded: dict[str, Classifier] = {}
        self._readers: dict[str, Reader] = {}

    def get(self, name: str = "") -> Classifier:
        """Return the model of that name, or the default one. A name is never a path."""
        name = name or self.default
        if name not in self._loaded:
            if name not in self.paths:
                known = ", ".join(each for each in self.paths if not each.endswith(LINES))
                raise UnknownModelError(f"There is no model named {name!r}. The models: {known}.")
            self._loaded[name] = _classifier(self.paths[name])
        return self._loaded[name]

    def get_or_open(self, name_or_file: str | os.PathLike[str]) -> Classifier:
        """Like `get`, but also takes an `.onnx` file. For local callers only."""
        text = os.fspath(name_or_file) or self.default
        if not text.lower().endswith(".onnx"):
            return self.get(text)
        if text not in self._loaded:
            self._loaded[text] = _classifier(Path(text))
        return self._loaded[text]

    def reader(self, name: str = "") -> Reader:
        """Return the model of that name with its line model, if it has one. Never a path."""
        return self._reader(name or self.default, self.get(name))

    def reader_or_open(self, name_or_file: str | os.PathLike[str]) -> Reader:
        """Like `reader`, but also takes an `.onnx` file. For local callers only."""
        return self._reader(os.fspath(name_or_file) or self.default, self.get_or_open(name_or_file))

    def lines_path(self, name_or_file: str) -> Path | None:
        """Return the file of a model's line model: in the catalog, or beside a model's own file."""
        if name_or_file in self.paths:
            return self.paths.get(name_or_file + LINES)
        beside = Path(name_or_file).with_stem(Path(name_or_file).stem + LINES)
        return beside if beside.exists() else None

    def _reader(self, key: str, characters: Classifier) -> Reader:
        if key not in self._readers:
            path = self.lines_path(key)
            self._readers[key] = Reader(characters, LineModel.from_file(path) if path else None)
        return self._readers[key]

    def describe(self) -> list[ModelInfo]:
        """Load and describe every model but the line models, which go by their partners' names.

        A broken file is logged and costs the others nothing.
        """
        infos = []
        for name, path in self.paths.items():
            if name.endswith(LINES) and is_line_model(path):
                continue
            try:
                infos.append(self.get(name).info)
            except ModelFileError as error:
                log.warning("Skipping %s", error)
        return infos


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


def _model_files(folder: Path) -> dict[str, Path]:
    return {
        path.stem: path
        for path in sorted(folder.iterdir())
        if path.suffix.lower() == ".onnx" and not path.name.startswith(".")
    }
