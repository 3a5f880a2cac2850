"""One photo of a digit in each image format, at 1.2 and at 12 megapixels."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.features.timing import median_ms
from inkdigit import Client
from tests.drawing import draw_digit, encode
from tests.scenery import shot

# HEIC is left out, since the library that reads it can't write it.
_FORMATS = {
    "JPEG": {"quality": 90},
    "PNG": {"compress_level": 1},
    "WebP": {"method": 0},
    "AVIF": {"speed": 10},
    "TIFF": {"compression": "tiff_lzw"},
    "PDF": {"resolution": 300},
    "BMP": {},
    "PPM": {},
    "GIF": {},
}


def rows(data: Path, scratch: Path) -> Iterator[list[str]]:
    yield ["Format", "1.2 MP, ms", "12 MP, ms"]
    photos = [_photo(side) for side in (1100, 3464)]
    with Client(workers=1) as client:

        def label(content: bytes) -> str | None:
            return client.classify_one(content).label

        for name, options in _FORMATS.items():
            modes = (photo.convert("L") if name == "GIF" else photo for photo in photos)
            files = [encode(photo, name, **options) for photo in modes]
            yield [name, *(f"{median_ms(partial(label, file), '7'):,.0f}" for file in files)]


def _photo(side: int) -> Image.Image:
    marks = 1 - np.asarray(draw_digit(7, side, pen=0.015, height=0.4)) / np.float32(255)
    return Image.fromarray(shot(marks, np.random.default_rng(0)))
