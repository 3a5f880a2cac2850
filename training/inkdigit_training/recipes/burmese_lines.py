"""`burmese-lines`: numbers in Burmese digits, with their signs."""

from pathlib import Path

import numpy as np

from inkdigit_engine.reading.spelling import OTHER
from inkdigit_training.recipes import _material as material
from inkdigit_training.recipes._lines import LineRecipe, Material, letters, retraced, shaped
from inkdigit_training.recipes._shards import Round
from inkdigit_training.recipes.burmese import CONSONANTS, LABELS, read_bhdd
from inkdigit_training.synthesis import burmese_shapes, latin_shapes


def _material(data: Path, fonts: Path) -> Material:
    real, held, source = read_bhdd(data)
    printed = material.read_fonts(fonts, "".join(LABELS))
    western = shaped([shape for digit in "12345678" for shape in latin_shapes.DIGITS[digit]])
    others = {OTHER: [*letters(fonts, "AEFHKMNRTWXfhkmtwx", CONSONANTS), western]}
    training = {
        digit: [shaped(burmese_shapes.DIGITS[digit])] * 4
        + [retraced(real[digit])] * 2
        + [retraced([np.pad(glyph, 4) for glyph in printed[digit]])]
        for digit in LABELS
    }
    validation = {
        digit: [retraced(held[digit]), shaped(burmese_shapes.DIGITS[digit])] for digit in LABELS
    }
    return Material(training | others, validation | others, (source, material.FONTS))


RECIPE = LineRecipe(
    "Numbers in Burmese digits", "".join(LABELS), _material, (Round(250_000, 3),), width=16, depth=1
)
