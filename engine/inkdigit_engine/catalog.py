"""The models that can be asked for by name: the built-in ones, and those in a folder."""

import logging
import os
from pathlib import Path

from inkdigit_engine.classifier import Classifier
from inkdigit_engine.errors import ModelFileError, UnknownModelError
from inkdigit_engine.result import ModelInfo

BUILT_IN = Path(__file__).with_name("models")
DEFAULT_MODEL = "latin"

log = logging.getLogger(__name__)


class Catalog:
    """Loads each model on first use. A model in `folder` replaces a built-in one of its name."""

    def __init__(self, folder: Path | None = None, default: str | None = None) -> None:
        self.default = default or DEFAULT_MODEL
        self.paths = _model_files(BUILT_IN) | (_model_files(folder) if folder else {})
        self._loaded: dict[str, Classifier] = {}

    def get(self, name: str = "") -> Classifier:
        """Return the model of that name, or the default one. A name is never a path."""
        name = name or self.default
        if name not in self._loaded:
            if name not in self.paths:
                known = ", ".join(self.paths)
                raise UnknownModelError(f"There is no model named {name!r}. The models: {known}.")
            self._loaded[name] = Classifier.from_file(self.paths[name])
        return self._loaded[name]

    def get_or_open(self, name_or_file: str | os.PathLike[str]) -> Classifier:
        """Like `get`, but also takes an `.onnx` file. For local callers only."""
        text = os.fspath(name_or_file) or self.default
        if not text.lower().endswith(".onnx"):
            return self.get(text)
        if text not in self._loaded:
            self._loaded[text] = Classifier.from_file(Path(text))
        return self._loaded[text]

    def describe(self) -> list[ModelInfo]:
        """Load and describe every model. A broken file is logged and costs the others nothing."""
        infos = []
        for name in self.paths:
            try:
                infos.append(self.get(name).info)
            except ModelFileError as error:
                log.warning("Skipping %s", error)
        return infos


def _model_files(folder: Path) -> dict[str, Path]:
    return {
        path.stem: path
        for path in sorted(folder.iterdir())
        if path.suffix.lower() == ".onnx" and not path.name.startswith(".")
    }
