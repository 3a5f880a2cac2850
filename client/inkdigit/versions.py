"""`NAME@VERSION`, by which a call insists on one version of a model."""

import re

from inkdigit.errors import ModelVersionError
from inkdigit_engine.result import ModelInfo

_PINNED = re.compile(r"(.+)@([0-9a-f]{12})")


def pinned(model: ModelInfo) -> str:
    return f"{model.name}@{model.version}"


def name_and_version(model: str) -> tuple[str, str]:
    """The version is empty if any will do."""
    found = _PINNED.fullmatch(model)
    return (found[1], found[2]) if found else (model, "")


def check_version(model: ModelInfo, version: str) -> ModelInfo:
    if version and model.version != version:
        raise ModelVersionError(
            f"The model {model.name} is at version {model.version}, not {version}. "
            f"Put that version's file back, or ask for {pinned(model)}."
        )
    return model
