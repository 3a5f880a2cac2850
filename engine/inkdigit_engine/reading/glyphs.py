"""Reads glyphs one at a time, with a model of single characters."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from inkdigit_engine.classifier import Classifier
from inkdigit_engine.decision import softmax
from inkdigit_engine.model_file import Calibration
from inkdigit_engine.page import Page, Pixels
from inkdigit_engine.preprocessing import preprocessing_for
from inkdigit_engine.preprocessing.ink import normalise
from inkdigit_engine.reading.layout import Span
from inkdigit_engine.reading.marks import Mark
from inkdigit_engine.reading.signs import sign_of
from inkdigit_engine.reading.spelling import OTHER, Letter, Spelling
from inkdigit_engine.reading.writing import Writing

# A sign is told by its place and its proportions alone, which is not enough to be sure of it.
_SIGN_CONFIDENCE = 0.5


def glyph_chances(
    classifier: Classifier, writing: Writing, glyphs: Sequence[Mark]
) -> NDArray[np.float64]:
    """Return each glyph's probability for each label, and last for being none of them."""
    calibration = classifier.spec.calibration or Calibration()
    tiles = [_tile(classifier, writing.ink(glyph)) for glyph in glyphs]
    chances = softmax(classifier.logits(tiles), calibration.temperature)
    return chances if classifier.spec.output.rejects else np.pad(chances, ((0, 0), (0, 1)))


def spell_apart(classifier: Classifier, writing: Writing, span: Span) -> Spelling:
    """Read a span whose characters don't touch, for a model that has no line model."""
    calibration = classifier.spec.calibration or Calibration()
    chances = glyph_chances(classifier, writing, span.glyphs).tolist()
    letters = []
    for glyph, (*row, none) in zip(span.glyphs, chances, strict=True):
        if sign := sign_of(writing, span, glyph):
            letters.append(Letter(sign, _SIGN_CONFIDENCE, glyph))
        elif max(glyph.width, glyph.height) < 0.25 * span.size:
            continue
        elif none >= calibration.reject:
            letters.append(Letter(OTHER, none, glyph))
        else:
            # A model that never saw two characters touch takes them for one.
            chance = max(row) * (_SIGN_CONFIDENCE if glyph.width > 1.35 * span.size else 1)
            label = classifier.spec.labels[row.index(max(row))]
            letters.append(Letter(label, chance, glyph, chance > calibration.sure))
    confidence = min((letter.confidence for letter in letters), default=0)
    return Spelling(letters, confidence, calibration.sure)


def _tile(classifier: Classifier, ink: Pixels) -> Pixels:
    wanted = classifier.spec.input
    if (wanted.preprocessing, wanted.version) == ("ink", 1):
        return normalise(ink, wanted.width, wanted.height)
    # Any other preprocessing expects a picture of one character, with some paper around it.
    side = round(1.4 * max(ink.shape))
    top, left = ((side - length) // 2 for length in ink.shape)
    picture = np.zeros((side, side), np.uint8)
    picture[top : top + ink.shape[0], left : left + ink.shape[1]] = ink
    picture = 255 - (picture * (255 / max(1, int(ink.max())))).astype(np.uint8)
    prepared = preprocessing_for(wanted)(Page(picture, side, side), wanted)
    return prepared[0] if prepared else np.zeros((wanted.height, wanted.width), np.uint8)
