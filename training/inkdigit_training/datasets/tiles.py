"""From a dataset's images to what a network is given."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeAlias, TypeVar

import cv2
import numpy as np

from inkdigit_engine.cores import usable_cores
from inkdigit_engine.errors import ImageError
from inkdigit_engine.model_file import Input
from inkdigit_engine.page import Page, Pixels
from inkdigit_engine.preprocessing import preprocessing_for
from inkdigit_engine.result import Box
from inkdigit_training.datasets.dataset import Dataset, Sample, Skipped
from inkdigit_training.datasets.labels import match_labels
from inkdigit_training.examples import Examples

T = TypeVar("T")
TileForm: TypeAlias = tuple[str, int, int, int]
"""A preprocessing's name and version, and a width and height: all that shapes a tile."""

STANDARD = Input()
CROP_SIDE = 192
# From the middle of the ink, in its sizes: enough paper to tell a ruled line from a stroke.
_REACH = 1.0
# An image this small was cut out already.
_CELL_SIDE = 64
# Threads only pay for files that take longer to decode than to hand over.
_LARGE_FILE = 20_000
_CHUNK = 64


def prepared(dataset: Dataset, advance: Callable[[], object] = lambda: None) -> Dataset:
    """Return the dataset with each of `samples` read once, and kept as a small crop and a tile.

    Unreadable and blank images move to `skipped`. `advance` is called after each image.
    """
    samples, skipped = [], list(dataset.skipped)
    for outcome in each(_prepare, dataset.samples):
        if isinstance(outcome, Sample):
            samples.append(outcome)
        else:
            skipped.append(outcome)
        advance()
    return replace(dataset, samples=tuple(samples), skipped=tuple(skipped))


def examples_for(
    data: Dataset | Sequence[Sample], wanted: Input, labels: Sequence[str]
) -> Examples:
    """Return the tiles of a dataset's `samples`, leaving out the unreadable and the blank.

    A label that `match_labels` can't place gets the target for "none of the labels".
    """
    samples = data.samples if isinstance(data, Dataset) else data
    places = match_labels({sample.label for sample in samples}, labels)
    tiles, targets = [], []
    for sample, tile in zip(samples, each(partial(_tile_or_none, wanted), samples), strict=True):
        if tile is not None:
            tiles.append(tile)
            targets.append(places.get(sample.label, len(labels)))
    if len({tile.ndim for tile in tiles}) > 1:
        tiles = [tile if tile.ndim == 3 else np.dstack([tile] * 3) for tile in tiles]
    stack = np.stack(tiles) if tiles else np.zeros((0, wanted.height, wanted.width), np.uint8)
    return Examples(stack, np.array(targets, np.int64))


def tile_for(wanted: Input, sample: Sample) -> Pixels | None:
    """Return the sample's tile, or None if it is blank. Raises ImageError."""
    if (tile := stored_tile(wanted, sample)) is not None:
        return tile
    found = preprocessing_for(wanted)((sample.original or sample).page(), wanted)
    return None if found is None else found[0]


def stored_tile(wanted: Input, sample: Sample) -> Pixels | None:
    return sample.tile if tile_form(wanted) == tile_form(STANDARD) else None


def tile_form(wanted: Input) -> TileForm:
    return wanted.preprocessing, wanted.version, wanted.width, wanted.height


def each(work: Callable[[Sample], T], samples: Sequence[Sample]) -> Iterator[T]:
    """Yield `work(sample)` for each sample in order, on all cores where the files are large."""
    with ThreadPoolExecutor(usable_cores()) as pool:
        for start in range(0, len(samples), _CHUNK):
            chunk = samples[start : start + _CHUNK]
            yield from (pool.map if _is_large_file(chunk[0]) else map)(work, chunk)


def crop_around(page: Page, box: Box, side: int = CROP_SIDE) -> Pixels:
    """Return the box with the paper around it, in at most `side` pixels each way."""
    if max(page.pixels.shape[:2]) <= _CELL_SIDE:
        return page.pixels
    scale, reach = page.pixels.shape[1] / page.width, _REACH * max(box.width, box.height)
    rows, columns = (
        slice(max(0, int((middle - reach) * scale)), int((middle + reach) * scale) + 1)
        for middle in (box.top + box.height / 2, box.left + box.width / 2)
    )
    return shrunk(page.pixels[rows, columns], side)


def shrunk(pixels: Pixels, side: int) -> Pixels:
    """Return a copy that fits in a square of `side` pixels."""
    scale = min(1, side / max(pixels.shape[:2]))
    size = [max(1, round(length * scale)) for length in pixels.shape[1::-1]]
    return np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), np.uint8)


def _prepare(sample: Sample) -> Sample | Skipped:
    if sample.tile is not None:
        return sample
    try:
        page = sample.page()
    except ImageError as error:
        return Skipped(sample.name, str(error))
    found = preprocessing_for(STANDARD)(page, STANDARD)
    if found is None:
        return Skipped(sample.name, "It is blank.")
    tile, box = found
    return Sample(sample.name, sample.label, crop_around(page, box), tile, sample)


def _tile_or_none(wanted: Input, sample: Sample) -> Pixels | None:
    try:
        return tile_for(wanted, sample)
    except ImageError:
        return None


def _is_large_file(sample: Sample) -> bool:
    file = sample.image
    return isinstance(file, Path) and file.is_file() and file.stat().st_size > _LARGE_FILE
