"""Reads a span with a line model, with a second opinion on the characters that stand apart."""

from collections import defaultdict

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from inkdigit_engine.classifier import Classifier
from inkdigit_engine.preprocessing.line import column_of, line_tile
from inkdigit_engine.reading.ctc import Guess, likeliest
from inkdigit_engine.reading.glyphs import glyph_chances
from inkdigit_engine.reading.layout import Span, Writing
from inkdigit_engine.reading.line_model import LineModel
from inkdigit_engine.reading.marks import Mark
from inkdigit_engine.reading.rows import is_character
from inkdigit_engine.reading.spelling import OTHER, SIGNS, Letter, Spelling
from inkdigit_engine.reading.strips import strip_of
from inkdigit_engine.reading_result import Digits

# The two models learnt from the same digits, so their errors are not independent.
_SECOND_OPINION = 0.6
_SECOND_OPINION_FLOOR = 1e-3


def spell_line(
    model: LineModel,
    classifier: Classifier,
    writing: Writing,
    span: Span,
    alone: bool,
    digits: Digits | None,
) -> Spelling:
    labels = model.spec.labels
    strip = strip_of(writing, span, alone)
    frames = model.frames(line_tile(strip.pixels))
    height = strip.pixels.shape[0]
    seen = np.linspace(column_of(0, height), column_of(len(frames) - 1, height), len(frames))
    places = strip.columns[seen.astype(np.intp).clip(0, len(strip.columns) - 1)]

    guesses = likeliest(frames)
    owners = _owners(guesses[0], places, span, labels)
    if _fuse(frames, guesses[0], owners, labels, classifier, writing, span):
        guesses = likeliest(frames)
    best = guesses[0]
    if digits is not None:
        counted = {at for at, label in enumerate(labels) if label not in SIGNS and label != OTHER}

        def fits(guess: Guess) -> bool:
            return digits[0] <= sum(label in counted for label in guess.labels) <= digits[1]

        if not fits(best):
            best = next(filter(fits, likeliest(frames, counted)), best)
    marks = _marks(best, places, span, _owners(best, places, span, labels))
    letters = [
        Letter(labels[label], _confidence(frames, best, at), marks[at])
        for at, label in enumerate(best.labels)
    ]
    return Spelling(letters, min(1.0, best.probability), model.calibration.sure)


def _owners(
    guess: Guess, places: NDArray[np.float32], span: Span, labels: tuple[str, ...]
) -> list[int]:
    """Return the index of the glyph that each of the guess's characters is in."""
    lefts, rights, large = np.array(
        [(glyph.left, glyph.right, is_character(glyph, span.size)) for glyph in span.glyphs]
    ).T
    xs = places[list(guess.frames)][:, None]
    small = np.array([labels[label] in ".,-" for label in guess.labels], bool)[:, None]
    outside = np.maximum(0, np.maximum(lefts - xs, xs - rights))
    distances = outside + 0.05 * abs((lefts + rights) / 2 - xs) + 0.4 * span.size * (small == large)
    owners: list[int] = distances.argmin(axis=1).tolist()
    return owners


def _marks(guess: Guess, places: NDArray[np.float32], span: Span, owners: list[int]) -> list[Mark]:
    """Return each character's glyph, or its share of one in which several touch."""
    xs = places[list(guess.frames)].tolist()
    marks = []
    for at, owner in enumerate(owners):
        glyph = span.glyphs[owner]
        left, right = glyph.left, glyph.right
        if at and owners[at - 1] == owner:
            left = round((xs[at - 1] + xs[at]) / 2)
        if owners[at + 1 : at + 2] == [owner]:
            right = round((xs[at] + xs[at + 1]) / 2)
        if (
            left >= right
            or not glyph.left - 0.4 * span.size < xs[at] < glyph.right + 0.4 * span.size
        ):
            # The model saw ink that the layout did not.
            left, right = round(xs[at] - 0.25 * span.size), round(xs[at] + 0.25 * span.size)
        marks.append(replace(glyph, left=left, right=right))
    return marks


def _frames_of(guess: Guess, at: int, count: int) -> slice:
    """Return the frames that are nearer to one character of the guess than to its neighbours."""
    times = guess.frames
    start = (times[at - 1] + times[at]) // 2 + 1 if at else 0
    end = (times[at] + times[at + 1]) // 2 + 1 if at + 1 < len(times) else count
    return slice(max(start, times[at] - 2), min(end, times[at] + 3))


def _confidence(frames: NDArray[np.float64], guess: Guess, at: int) -> float:
    """Return the chance that there is a character here, and that it is this one."""
    own = frames[_frames_of(guess, at, len(frames))].tolist()
    absent, anything = 1.0, 0.0
    for row in own:
        absent, anything = absent * row[-1], anything + 1 - row[-1]
    share = sum(row[guess.labels[at]] for row in own) / max(anything, 1e-12)
    return min(1.0, max(guess.probability, float((1 - absent) * share)))


def _fuse(
    frames: NDArray[np.float64],
    guess: Guess,
    owners: list[int],
    labels: tuple[str, ...],
    classifier: Classifier,
    writing: Writing,
    span: Span,
) -> bool:
    """Let the classifier weigh which digit each lone glyph is. Return whether it had a say."""
    shared = [at for at, label in enumerate(labels) if label in classifier.spec.labels]
    tenants = defaultdict(list)
    for at, owner in enumerate(owners):
        tenants[owner].append(at)
    lone = [
        (found[0], span.glyphs[owner])
        for owner, found in tenants.items()
        if len(found) == 1 and guess.labels[found[0]] in shared and _stands_apart(span, owner)
    ]
    if not lone:
        return False
    chances = glyph_chances(classifier, writing, [glyph for _, glyph in lone])
    theirs = [classifier.spec.labels.index(labels[at]) for at in shared]
    # What the classifier takes for no character at all, it has no opinion on.
    weights = (chances[:, theirs] + chances[:, -1:] + _SECOND_OPINION_FLOOR) ** _SECOND_OPINION
    for (at, _), weight in zip(lone, weights, strict=True):
        own = frames[_frames_of(guess, at, len(frames))]
        before = own[:, shared]
        after = before * weight
        own[:, shared] = after * (before.sum(axis=1) / (after.sum(axis=1) + 1e-300))[:, None]
    return True


def _stands_apart(span: Span, index: int) -> bool:
    glyph = span.glyphs[index]
    neighbours = span.glyphs[max(0, index - 1) : index] + span.glyphs[index + 1 : index + 2]
    return is_character(glyph, span.size) and all(glyph.gap(other) > 0 for other in neighbours)
