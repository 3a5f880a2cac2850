"""One picture of a dataset's tiles, in which a misfiled or badly cut image stands out."""

import math
import unicodedata
from collections import defaultdict
from pathlib import PurePosixPath

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from inkdigit_training.datasets.dataset import Dataset, Sample
from inkdigit_training.datasets.packed import exported_tile
from inkdigit_training.datasets.tiles import STANDARD

_COLUMNS = 20
_MOST_ROWS = 200
_ZOOM = 2
_CELL = STANDARD.width * _ZOOM + 6
_ROW = _CELL + 14
_HEADING = 28
_MARGIN = 12
_TEST_COLOUR = "#ff9f0a"


def contact_sheet(dataset: Dataset, black_and_white: bool = False) -> Image.Image:
    """Return a block of tiles for each label. A large dataset shows an even selection."""
    by_label: defaultdict[str, list[Sample]] = defaultdict(list)
    for sample in dataset.samples + dataset.test:
        by_label[sample.label].append(sample)
    labels = dataset.labels[:_MOST_ROWS]
    most = _COLUMNS * (_MOST_ROWS // len(labels))
    shown = {label: _selection(by_label[label], most) for label in labels}
    heights = [_HEADING + _ROW * math.ceil(len(block) / _COLUMNS) for block in shown.values()]

    size = 2 * _MARGIN + _COLUMNS * _CELL, 2 * _MARGIN + _HEADING + sum(heights)
    sheet = Image.new("RGB", size, "white")
    canvas, font, small = ImageDraw.Draw(sheet), *map(ImageFont.load_default, (16, 10))
    title = f"{len(labels):,} of {len(by_label):,} labels. " if len(labels) < len(by_label) else ""
    title += "Orange frames mark the test split." if dataset.test else "There is no test split."
    canvas.text((_MARGIN, _MARGIN), title, "black", font)
    top, test = _MARGIN + _HEADING, set(dataset.test)
    for (label, block), height in zip(shown.items(), heights, strict=True):
        heading = f"Label {_legible(label)} ({len(block):,} of {len(by_label[label]):,})"
        canvas.text((_MARGIN, top + 4), heading, "black", font)
        for at, sample in enumerate(block):
            x, y = _MARGIN + at % _COLUMNS * _CELL, top + _HEADING + at // _COLUMNS * _ROW
            if sample in test:
                canvas.rectangle((x - 3, y - 3, x + _CELL - 4, y + _CELL - 4), _TEST_COLOUR)
            tile = exported_tile(sample, black_and_white)
            sheet.paste(Image.fromarray(tile.repeat(_ZOOM, 0).repeat(_ZOOM, 1)), (x, y))
            # The end of a name is what tells a camera's files apart.
            ending = PurePosixPath(sample.name).stem[-8:].encode("ascii", "replace").decode()
            canvas.text((x, y + _CELL - 3), ending, "#444", small)
        top += height
    return sheet


def _selection(samples: list[Sample], most: int) -> list[Sample]:
    places = np.linspace(0, len(samples) - 1, min(most, len(samples))).round().astype(int)
    return [samples[place] for place in places]


def _legible(label: str) -> str:
    """Return the label in ASCII, since the only font that every machine has is Pillow's own."""
    if label.isascii():
        return label
    return ", ".join(unicodedata.name(sign, f"U+{ord(sign):04X}").lower() for sign in label)
