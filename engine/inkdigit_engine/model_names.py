"""How model files get their names and versions. Light to import: it loads no model."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from inkdigit_engine.errors import UnknownModelError
from inkdigit_engine.result import ModelInfo

BUILT_IN = Path(__file__).with_name("models")
DEFAULT_MODEL = "latin"
LINES = "-lines"
"""Ends the name of the line model that goes with a model of single characters."""


def model_files(folder: Path) -> dict[str, Path]:
    return {
        path.stem: path
        for path in sorted(folder.iterdir())
        if path.suffix.lower() == ".onnx" and not path.name.startswith(".")
    }


def version_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]


def paired(characters: ModelInfo, lines: ModelInfo) -> ModelInfo:
    """Describe a model with its line model. The version changes with either."""
    return replace(characters, version=version_of((characters.version + lines.version).encode()))


def unknown_model(name: str, names: Iterable[str]) -> UnknownModelError:
    # Cut short, because gRPC drops a status whose message is too long.
    known = ", ".join(each for each in names if not each.endswith(LINES))
    return UnknownModelError(f"There is no model named {name[:100]!r}. The models: {known[:1000]}.")
