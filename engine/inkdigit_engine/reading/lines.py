"""Reads a span with a line model, with a second opinion on the characters that stand apart."""

import math
from bisect import bisect_left
from itertools import pairwise

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from inkdigit_engine.classifier import Classifier
from inkdigit_engine.preprocessing.line import column_of, line_tile
from inkdigit_engine.reading.choosing import BEYOND_DOUBT, choose
from inkdigit_engine.reading.ctc import Guess, likeliest
from inkdigit_engine.reading.fusion import Verdict, reweighed, verdicts_on
from inkdigit_engine.reading.layout import Span
from inkdigit_engine.reading.line_model import LineModel
from inkdigit_engine.reading.marks import Mark, is_character
from inkdigit_engine.reading.spelling import Letter, Spelling
from inkdigit_engine.reading.strips import strip_of
from inkdigit_engine.reading.writing import Writing
from inkdigit_engine.reading_result import Digits


class _Part(Struct, frozen=True):
    """Glyphs with clear paper on both sides. Each part's text is independent of the others'."""

    glyphs: list[Mark]
    places: list[float]
    """The column of the view that each of its frames looks at."""
    guesses: list[Guess]
    verdict: Verdict | None


def spell_line(
    model: LineModel,
    classifier: Classifier,
    writing: Writing,
    span: Span,
    alone: bool,
    digits: Digits | None,
) -> Spelling:
    strip = strip_of(writing, span, alone)
    frames = model.frames(line_tile(strip.pixels)).tolist()
    height = strip.pixels.shape[0]
    seen = np.arange(len(frames)) * (column_of(1, height) - column_of(0, height))
    places = strip.columns.take((seen + column_of(0, height)).astype(np.intp), mode="clip").tolist()

    groups = _parted(span, places, [frame[-1] for frame in frames])
    spelt = [likeliest(frames[own], model.spec.labels, digits is not None) for _, own in groups]
    # The classifier takes a sixth of a patterned crop's time, so there it only settles doubts.
    sure = math.prod(guesses[0].probability for guesses in spelt) >= model.calibration.sure
    asked = [
        glyphs if span.complete or not (sure or guesses[0].probability > BEYOND_DOUBT) else []
        for (glyphs, _), guesses in zip(groups, spelt, strict=True)
    ]
    verdicts = verdicts_on(classifier, writing, span, asked)
    parts = []
    for (glyphs, own), guesses, verdict in zip(groups, spelt, verdicts, strict=True):
        if verdict is not None:
            guesses = reweighed(guesses, verdict)
        parts.append(_Part(glyphs, places[own], guesses, verdict))

    chosen, confidence = choose([part.guesses for part in parts], digits)
    letters = [
        letter
        for part, guess in zip(parts, chosen, strict=True)
        for letter in _letters(part, guess, span.size)
    ]
    return Spelling(letters, confidence, model.calibration.sure)


def _parted(span: Span, places: list[float], blanks: list[float]) -> list[tuple[list[Mark], slice]]:
    """Cut the glyphs and the frames at each gap where the model, too, sees nothing."""
    groups, cuts = [[span.glyphs[0]]], [0]
    right = span.glyphs[0].right
    for before, after in pairwise(span.glyphs):
        if after.left > right:
            middle = bisect_left(places, (right + after.left) / 2)
            near = [
                at
                for at in (middle, middle - 1, middle + 1, middle - 2)
                if cuts[-1] < at < len(blanks)
                and blanks[at] > 0.98
                and before.x < places[at] < after.x
            ]
            if near:
                groups.append([])
                cuts.append(near[0])
        groups[-1].append(after)
        right = max(right, after.right)
    bounds = pairwise([*cuts, len(blanks)])
    return [(group, slice(*bound)) for group, bound in zip(groups, bounds, strict=True)]


def _letters(part: _Part, guess: Guess, size: float) -> list[Letter]:
    xs = [part.places[frame] for frame in guess.frames]
    owners = [_owner(part.glyphs, text, x, size) for text, x in zip(guess.text, xs, strict=True)]
    letters = []
    for at, (text, x, glyph) in enumerate(zip(guess.text, xs, owners, strict=True)):
        # Characters that touch share a glyph.
        left = round((xs[at - 1] + x) / 2) if at and owners[at - 1] is glyph else glyph.left
        right = round((x + xs[at + 1]) / 2) if glyph in owners[at + 1 : at + 2] else glyph.right
        if left >= right or not left - 0.5 * size < x < right + 0.5 * size:
            # The model saw ink that the layout did not.
            left, right = round(x - 0.25 * size), round(x + 0.25 * size)
        confirmed = part.verdict is not None and part.verdict.labels.get(text, 0) > 0.8
        mark = replace(glyph, left=left, right=right)
        letters.append(Letter(text, _confidence(part, guess, at), mark, confirmed))
    return letters


def _confidence(part: _Part, guess: Guess, at: int) -> float:
    """Return the probability of all the guesses that have this character in this place."""
    if guess.probability > BEYOND_DOUBT:
        return min(1.0, guess.probability)
    text, frame, agreeing = guess.text[at], guess.frames[at], 0.0
    for other in part.guesses:
        near = bisect_left(other.frames, frame - 1), bisect_left(other.frames, frame + 2)
        if text in other.text[near[0] : near[1]]:
            agreeing += other.probability
    return min(1.0, agreeing)


def _owner(glyphs: list[Mark], text: str, x: float, size: float) -> Mark:
    if len(glyphs) == 1:
        return glyphs[0]

    def distance(glyph: Mark) -> float:
        outside = max(0, glyph.left - x, x - glyph.right)
        unlike = (text in ".,-") == is_character(glyph, size)
        return outside + 0.05 * abs(glyph.x - x) + 0.4 * size * unlike

    return min(glyphs, key=distance)
