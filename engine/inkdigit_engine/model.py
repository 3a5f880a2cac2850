"""A model file, loaded: what classifying characters and reading lines have in common."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from inkdigit_engine.decision import to_logits
from inkdigit_engine.errors import ModelFileError
from inkdigit_engine.model_file import info_of, parse_graph, read_spec
from inkdigit_engine.page import Pixels
from inkdigit_engine.preprocessing import to_tensor
from inkdigit_engine.session import Session

# onnxruntime keeps the memory of the largest batch that it has seen, so batches are bounded.
_BATCH_PIXELS = 64 * 28 * 28


class Model:
    """Safe to share between threads."""

    def __init__(self, content: bytes, name: str) -> None:
        self.content = content
        """The file's bytes, so that worker processes agree whatever becomes of the file."""
        self.spec = spec = read_spec(parse_graph(content))
        self.info = info_of(name, content, spec)
        self._batch_size = max(1, _BATCH_PIXELS // (spec.input.width * spec.input.height))
        self._session = Session(content)

    @classmethod
    def from_file(cls, path: Path) -> Self:
        try:
            return cls(path.read_bytes(), path.stem)
        except OSError as error:
            raise ModelFileError(f"{path}: {error.strerror}.") from None
        except ModelFileError as error:
            raise ModelFileError(f"{path}: {error}") from None

    def logits(self, tiles: Sequence[Pixels] | Pixels) -> NDArray[np.floating]:
        """Return the uncalibrated logits of tiles that this model's preprocessing made."""
        batches = [
            self._session.run(to_tensor(tiles[start : start + self._batch_size], self.spec.input))
            for start in range(0, len(tiles), self._batch_size)
        ]
        return to_logits(batches[0] if len(batches) == 1 else np.concatenate(batches), self.spec)
