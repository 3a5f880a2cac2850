"""Print, as forms and tables have it beside the writing: headings, names and numbers."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator
from PIL.ImageFont import FreeTypeFont

from inkdigit_engine.page import Pixels
from inkdigit_engine.preprocessing.line import HEIGHT, MARGIN
from inkdigit_engine.reading.spelling import OTHER
from inkdigit_training.sources.fonts import set_in
from inkdigit_training.synthesis.glyphs import between, pick
from inkdigit_training.synthesis.line_scenes import LONGEST, ROWS, photographed, random_text

FONT_SIZE = 44
# Weighted towards the letters that pass for digits when they stand alone.
_VOWELS = "aaeeiiooouy"
_CONSONANTS = "bbcdfgghjkllllmnnpqrrsssttvwxz"


def printed_line(
    digits: str, fonts: Sequence[FreeTypeFont], width: int, rng: Generator
) -> tuple[Pixels, str]:
    """Return a picture of a word or a number that fits a tile `width` wide, and its labels."""
    font, is_word = pick(fonts, rng), rng.random() < 0.75
    text = _word(rng) if is_word else random_text(digits, rng).replace(OTHER, "") or digits[1]
    fill, stretch = rng.uniform(0.6, 0.92), between(0.85, 1.15, rng)
    room = (width - 2 * MARGIN) * ROWS // HEIGHT - 12
    while True:
        ink = set_in(font, text)
        scale = fill * ROWS / max(len(ink), 0.6 * FONT_SIZE)
        if ink.shape[1] * scale * stretch <= room:
            break
        text = text[:-1]
    size = max(1, round(ink.shape[1] * scale * stretch)), max(1, round(len(ink) * scale))
    ink = cv2.resize(ink, size, interpolation=cv2.INTER_AREA)
    top = round((ROWS - len(ink)) * rng.uniform(0.2, 0.8))
    marks = np.pad(ink, ((top, ROWS - len(ink) - top), (6, 6))) * np.float32(1 / 255)
    return photographed(marks, [], rng), OTHER * len(text) if is_word else text


def _word(rng: Generator) -> str:
    word, vowel = "", rng.random() < 0.3
    for _ in range(rng.integers(3, LONGEST)):
        word += pick(_VOWELS if vowel else _CONSONANTS, rng)
        vowel = rng.random() < (0.15 if vowel else 0.7)
    return pick([word, word.title(), word.title(), word.upper()], rng)
