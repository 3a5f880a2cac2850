"""Labelled images on disk, and the commands that take them."""

import gzip
import struct

import numpy as np
from click.testing import CliRunner
from PIL import Image

from inkdigit.cli import main
from tests.drawing import draw_digit


def written(digit, hand=0, size=96):
    """Return a digit in one of six hands, no two of which look like copies."""
    slant, width = (-0.25, 0, 0.25)[hand % 3], (1, 1.35)[hand // 3]
    shift = size / 2 * (1 - width - slant)
    matrix = (width, slant, shift, 0, 1, 0)
    return draw_digit(digit, size).transform(
        (size, size), Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR, fillcolor=255
    )


def save(image, path, **arguments):
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, **arguments)
    return path


def label_folders(root, digits="237", hands=5):
    for digit in digits:
        for hand in range(hands):
            save(written(digit, hand), root / digit / f"{hand}.png")
    return root


def idx(array):
    array = np.asarray(array, np.uint8)
    header = struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape)
    return gzip.compress(header + array.tobytes(), mtime=0)


def idx_pair(part, digits):
    images = [255 - np.asarray(draw_digit(digit, 28, pen=0.09)) for digit in digits]
    return {
        f"{part}-images-idx3-ubyte.gz": idx(images),
        f"{part}-labels-idx1-ubyte.gz": idx(digits),
    }


def pairs(samples):
    return [(sample.name, sample.label) for sample in samples]


def reasons(dataset):
    return {item.name: item.reason for item in dataset.skipped}


def run(*arguments, **settings):
    return CliRunner(**settings).invoke(main, list(map(str, arguments)), catch_exceptions=False)
