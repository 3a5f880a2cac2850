"""The real sets, as encoded images with their digits."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

import cv2
import numpy as np

from inkdigit_engine.decode import decode
from inkdigit_engine.page import Pixels
from inkdigit_training.sources.idx import read_idx_split

_Item = TypeVar("_Item")

# By value, the digits that are often written exactly like a digit of the other script.
_LOOK_ALIKES = {"burmese-photos": {"0", "5"}, "latin-wild": {"0", "9"}, "latin-forms": {"0", "9"}}


class Sample(NamedTuple):
    image: bytes
    digits: str
    """In ASCII, whatever the script."""


def thinned(items: Sequence[_Item], limit: int | None) -> list[_Item]:
    """Return at most `limit` items, taken evenly, since a set is sorted by label."""
    count = min(len(items), limit or len(items))
    return [items[index * len(items) // count] for index in range(count)]


def files_of(data: Path, name: str, prefix: str = "") -> list[Path]:
    return sorted((data / "evaluate-only" / name).rglob(f"{prefix}*.*"))


def real(data: Path, name: str, limit: int | None = None, prefix: str = "") -> list[Sample]:
    return _opened(thinned(files_of(data, name, prefix), limit))


def unlike_the_other_script(data: Path, name: str, limit: int | None = None) -> list[Sample]:
    paths = [path for path in files_of(data, name) if path.parent.name not in _LOOK_ALIKES[name]]
    return _opened(thinned(paths, limit))


def mnist(data: Path, limit: int | None = None) -> list[Sample]:
    """Return the test set in negative: dark on light, as every peer expects."""
    images, labels = read_idx_split(data / "trainable" / "mnist", "t10k")
    pairs = thinned(list(zip(images, labels, strict=True)), limit)
    return [Sample(png_of(255 - image), str(label)) for image, label in pairs]


def usps(data: Path, limit: int | None = None) -> list[Sample]:
    """Return the set in negative, like MNIST."""
    samples = real(data, "usps", limit)
    return [Sample(png_of(255 - decode(image).pixels), digit) for image, digit in samples]


def png_of(pixels: Pixels) -> bytes:
    return cv2.imencode(".png", pixels)[1].tobytes()


def jpeg_of(rgb: Pixels, rng: np.random.Generator) -> bytes:
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(65, 96))]
    return cv2.imencode(".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), quality)[1].tobytes()


def _opened(paths: Sequence[Path]) -> list[Sample]:
    return [Sample(path.read_bytes(), path.parent.name) for path in paths]
