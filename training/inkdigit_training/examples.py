"""Tiles with their answers: what a network is fitted to and measured on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from inkdigit_engine.page import Pixels


@dataclass(frozen=True)
class Examples:
    tiles: Pixels
    targets: NDArray[np.int64]
    """Indices into the model's labels. One past the last means "none of the labels"."""

    def __len__(self) -> int:
        return len(self.targets)


def joined(parts: Sequence[Examples]) -> Examples:
    return Examples(
        np.concatenate([part.tiles for part in parts]),
        np.concatenate([part.targets for part in parts]),
    )
