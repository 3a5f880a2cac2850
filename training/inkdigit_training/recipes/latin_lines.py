"""`latin-lines`: numbers in Western digits, with their signs."""

from functools import partial
from pathlib import Path
from string import ascii_letters

import numpy as np

from inkdigit_engine.page import Pixels
from inkdigit_engine.reading.spelling import OTHER, SIGNS
from inkdigit_training.recipes import _material as material
from inkdigit_training.recipes._lines import LineRecipe, Material, letters, retraced, shaped
from inkdigit_training.recipes._material import by_label, split
from inkdigit_training.recipes._shards import Round
from inkdigit_training.sources.fonts import fonts_with
from inkdigit_training.sources.idx import read_idx_split
from inkdigit_training.synthesis import hurried_shapes, latin_shapes, line_writing
from inkdigit_training.synthesis.glyphs import pick
from inkdigit_training.synthesis.haste import hasty
from inkdigit_training.synthesis.printed_lines import FONT_SIZE
from inkdigit_training.synthesis.strokes import with_loops

_DIGITS = "0123456789"
_SETS = ("mnist", "pendigits")
_LETTERS = "ADEFHKLMNRTUVWXYadefhkmnprtuwx"


def _material(data: Path, fonts: Path) -> Material:
    material.require(data, _SETS)
    images, labels = read_idx_split(data / "mnist", "train")
    fine = {
        digit: _finer(group) for digit, group in by_label(zip(labels, images, strict=True)).items()
    }
    mnist, mnist_held = split(fine, 20)
    pen, pen_held = material.read_pen_writers(data)
    printed = material.read_fonts(fonts, _DIGITS)
    others = {OTHER: letters(fonts, _LETTERS, _LETTERS + "cv$€£#%()")}

    # Few people slash their zeros, and a model that expects it takes a round 8 for one.
    zeros = latin_shapes.DIGITS["0"]
    usual = latin_shapes.DIGITS | {"0": zeros + [shape for shape in zeros if ";" not in shape] * 4}
    training = {
        digit: [retraced(mnist[digit])] * 6
        + [shaped(usual[digit])] * 3
        + [shaped(hurried_shapes.DIGITS[digit])] * 5
        + [_loopy(usual[digit] + hurried_shapes.DIGITS[digit])] * 2
        + [partial(pick, pen[digit])] * 3
        + [hasty(shaped(usual[digit] + hurried_shapes.DIGITS[digit]), partial(pick, pen[digit]))]
        * 14
        + [retraced([np.pad(glyph, 4) for glyph in printed[digit]])]
        for digit in _DIGITS
    }
    validation: dict[str, list[line_writing.Path]] = {
        digit: [retraced(mnist_held[digit]), partial(pick, pen_held[digit])] for digit in _DIGITS
    }
    sources = (*(material.SOURCES[name] for name in _SETS), material.FONTS)
    faces = fonts_with(fonts, "".join([_DIGITS, *SIGNS, ascii_letters]), FONT_SIZE)
    return Material(training | others, validation | others, sources, faces)


def _loopy(shapes: list[str]) -> line_writing.Path:
    plain = shaped(shapes)
    return lambda rng: with_loops(plain(rng), rng)


def _finer(images: list[Pixels]) -> list[Pixels]:
    """A fat pen fills loops, and the path that it took can't be recovered."""
    return sorted(images, key=lambda image: int(image.sum()))[: len(images) * 3 // 4]


RECIPE = LineRecipe(
    "Numbers in Western digits",
    _DIGITS,
    _material,
    (Round(500_000, 3), Round(600_000, 2), Round(1_000_000, 3)),
    width=24,
    depth=1,
)
