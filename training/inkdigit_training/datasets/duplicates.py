"""Finds the samples that are copies of one another, even if one was resized or saved again."""

import hashlib
from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from inkdigit_engine.page import Pixels
from inkdigit_training.datasets.dataset import Sample

_SIDE = 16
# The correlation that a real image keeps with its original after JPEG at quality 40. A few
# separate images reach it too, which costs little: they only stay together.
_ALIKE = 0.97
_NEIGHBOURS = 8
_KD_TREES = {"algorithm": 1, "trees": 4}


def duplicate_groups(samples: Sequence[Sample], likeness: float = _ALIKE) -> NDArray[np.intp]:
    """Return, for each prepared sample, the index of the first among it and its copies."""
    first = list(range(len(samples)))

    def root(index: int) -> int:
        while first[index] != index:
            first[index] = first[first[index]]
            index = first[index]
        return index

    for pair in _copies(samples, likeness):
        earlier, later = sorted(map(root, pair))
        first[later] = earlier
    return np.array([root(index) for index in range(len(samples))], np.intp)


def _copies(samples: Sequence[Sample], likeness: float) -> Iterator[tuple[int, int]]:
    """Yield enough pairs of indices to link every prepared sample with all of its copies."""
    seen: dict[bytes, int] = {}
    files, prints = [], []
    for index, sample in enumerate(samples):
        pixels = sample.page().pixels
        earlier = seen.setdefault(identity(pixels), index)
        if earlier != index:
            yield earlier, index
        # Nobody saves a row of an IDX file again, and among so many the plain 1s all look alike.
        elif not isinstance((sample.original or sample).image, np.ndarray):
            files.append(index)
            prints.append(_fingerprint(pixels))
    if len(files) > 1:
        yield from ((files[one], files[other]) for one, other in _alike(np.stack(prints), likeness))


def identity(pixels: Pixels) -> bytes:
    return hashlib.blake2b(b"%r%b" % (pixels.shape, pixels.tobytes()), digest_size=16).digest()


def _fingerprint(pixels: Pixels) -> NDArray[np.float32]:
    # The crop is steadier than the tile, which jumps when noise moves the ink's box by a pixel.
    small = cv2.resize(pixels.astype(np.float32), (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    grey = small.mean(axis=2) if small.ndim == 3 else small
    # Photos of one sheet share its shading.
    detail = (grey - cv2.GaussianBlur(grey, (0, 0), 3)).ravel()
    detail -= detail.mean()
    return np.asarray(detail / (np.linalg.norm(detail) + 1e-6), np.float32)


def _alike(prints: NDArray[np.float32], likeness: float) -> list[list[int]]:
    # Comparing every pair would be quadratic. The trees are random, and a split must repeat.
    cv2.setRNGSeed(1)
    index = cv2.flann.Index(prints, _KD_TREES)  # type: ignore[arg-type]
    nearest, distances = index.knnSearch(
        prints, min(_NEIGHBOURS, len(prints)), params={"checks": 128}
    )
    rows, ranks = np.nonzero(np.asarray(distances) <= 2 * (1 - likeness))
    pairs: list[list[int]] = np.column_stack([rows, np.asarray(nearest)[rows, ranks]]).tolist()
    return pairs
