"""Finds the samples that are copies of one another."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from inkdigit_training.datasets.dataset import Sample


def duplicate_groups(samples: Sequence[Sample]) -> NDArray[np.intp]:
    """Return, for each prepared sample, the index of the first sample that it is a copy of."""
    first: dict[bytes, int] = {}
    return np.array(
        [first.setdefault(np.asarray(s.tile).tobytes(), at) for at, s in enumerate(samples)],
        np.intp,
    )
