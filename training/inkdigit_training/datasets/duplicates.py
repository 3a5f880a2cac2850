"""Finds the samples that are copies of one another, even if one was resized or saved again."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from inkdigit_training.datasets.dataset import Sample

_SIDE = 16
# Of 1,200 real images saved again as JPEG, nearly all kept this correlation with their original.
# A few separate images reach it too, which costs nothing: they only stay together.
_ALIKE = 0.97
_NEIGHBOURS = 8
_KD_TREES = {"algorithm": 1, "trees": 4}


def duplicate_groups(samples: Sequence[Sample]) -> NDArray[np.intp]:
    """Return, for each prepared sample, the index of the first among it and its copies."""
    first = list(range(len(samples)))

    def root(index: int) -> int:
        while first[index] != index:
            first[index] = first[first[index]]
            index = first[index]
        return index

    for pair in copies(samples):
        earlier, later = sorted(map(root, pair))
        first[later] = earlier
    return np.array([root(index) for index in range(len(samples))], np.intp)


def copies(samples: Sequence[Sample]) -> Iterator[tuple[int, int]]:
    """Yield enough pairs of indices to link every prepared sample with all of its copies."""
    seen: dict[int, int] = {}
    files, prints = [], []
    for index, sample in enumerate(samples):
        pixels = sample.page().pixels
        earlier = seen.setdefault(hash((pixels.shape, pixels.tobytes())), index)
        if earlier != index:
            yield earlier, index
        # Nobody saves a row of an IDX file again, and among so many the plain 1s all look alike.
        elif not isinstance((sample.original or sample).image, np.ndarray):
            files.append(index)
            prints.append(_fingerprint(pixels))
    if len(files) > 1:
        yield from ((files[one], files[other]) for one, other in _alike(np.stack(prints)))


def _fingerprint(pixels: NDArray[np.uint8]) -> NDArray[np.float32]:
    # The crop is steadier than the tile, which jumps when noise moves the ink's box by a pixel.
    small = cv2.resize(pixels.astype(np.float32), (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    grey = small.mean(axis=2) if small.ndim == 3 else small
    # Photos of one sheet share its shading.
    detail = (grey - cv2.GaussianBlur(grey, (0, 0), 3)).ravel()
    detail -= detail.mean()
    return np.asarray(detail / (np.linalg.norm(detail) + 1e-6), np.float32)


def _alike(prints: NDArray[np.float32]) -> list[list[int]]:
    # Comparing every pair would be quadratic. The trees are random, and a split must repeat.
    cv2.setRNGSeed(1)
    index = cv2.flann.Index(prints, _KD_TREES)  # type: ignore[arg-type]
    nearest, distances = index.knnSearch(
        prints, min(_NEIGHBOURS, len(prints)), params={"checks": 128}
    )
    rows, ranks = np.nonzero(np.asarray(distances) <= 2 * (1 - _ALIKE))
    pairs: list[list[int]] = np.column_stack([rows, np.asarray(nearest)[rows, ranks]]).tolist()
    return pairs
