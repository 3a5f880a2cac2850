"""Keeps synthesised examples on disk as they are made, so that a stopped recipe goes on."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from inkdigit_engine.shell.files import replacing
from inkdigit_training.examples import Examples, joined

_SHARD = 50_000


class Round(NamedTuple):
    """One fitting, to new examples, and at half the learning rate of the round before."""

    tiles: int
    epochs: int


def drawn(
    make: Callable[[int, Generator], Examples], count: int, seed: int, folder: Path
) -> Examples:
    shards = []
    for start in range(0, count, _SHARD):
        size = min(_SHARD, count - start)
        path = folder / f"{start}-{size}.npz"
        if not path.exists():
            shard = make(size, np.random.default_rng([seed, start]))
            with replacing(path) as file:
                np.savez(file, tiles=shard.tiles, targets=shard.targets)
        with np.load(path) as saved:
            shards.append(Examples(saved["tiles"], saved["targets"]))
    return joined(shards)
