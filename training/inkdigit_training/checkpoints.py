"""Checkpoints: tensors and plain values only, so that loading one runs no code."""

import io
from pathlib import Path
from typing import Any

import safetensors.torch
import torch

from inkdigit_engine.shell.files import writing
from inkdigit_training.errors import CheckpointError

FORMAT_VERSION = 1
FORMAT_KEY = "inkdigit.checkpoint"


def save_checkpoint(path: Path, state: dict[str, Any]) -> None:
    # Writing to the file itself, torch reports a full disk as a failed assertion of its own.
    content = io.BytesIO()
    torch.save({FORMAT_KEY: FORMAT_VERSION, **state}, content)
    with writing(path) as file:
        file.write(content.getbuffer())


def load_checkpoint(path: Path) -> dict[str, Any]:
    """Return what a checkpoint holds, whether it is ours or from elsewhere."""
    try:
        if path.suffix == ".safetensors":
            return safetensors.torch.load_file(path)
        state = torch.load(path, map_location="cpu", weights_only=True)
    except OSError as error:
        raise CheckpointError(f"{path}: {error.strerror}.") from None
    except Exception:  # torch's errors for a damaged file share no base class.
        state = None
    if not isinstance(state, dict):
        raise CheckpointError(
            f"{path}: it is damaged, or holds more than weights. Pickled modules are not opened: "
            "save one with torch.save(module.state_dict(), path)."
        )
    if state.get(FORMAT_KEY, FORMAT_VERSION) != FORMAT_VERSION:
        raise CheckpointError(
            f"{path}: its format, {state[FORMAT_KEY]}, is not ours. Upgrade inkdigit."
        )
    return state
