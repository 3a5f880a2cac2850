"""Weighs a line model's guesses at a lone glyph by what its size and the classifier say."""

from msgspec import Struct
from msgspec.structs import replace

from inkdigit_engine.classifier import Classifier
from inkdigit_engine.reading.ctc import Guess
from inkdigit_engine.reading.glyphs import glyph_chances, sign_of
from inkdigit_engine.reading.layout import Span
from inkdigit_engine.reading.marks import Mark, is_character
from inkdigit_engine.reading.spelling import OTHER, SIGNS
from inkdigit_engine.reading.writing import Writing

# The two models learnt from the same digits, so their errors are not independent.
_WEIGHT = 0.6
_FLOOR = 2e-3
# Neither model's least likely answers are as unlikely as it says.
_UNHEARD = 1e-3
_MISSED_POINT = 0.1


class Verdict(Struct, frozen=True):
    labels: dict[str, float]
    """The classifier's probability for each label. Empty for a glyph too small to be a digit."""
    none: float
    small: bool
    whole: bool
    """Whether the layout can be trusted to have found all the ink around the glyph."""


def verdicts_on(
    classifier: Classifier, writing: Writing, span: Span, groups: list[list[Mark]]
) -> list[Verdict | None]:
    """Return a verdict on each group of glyphs that could be a single character."""
    size, whole = span.size, span.complete
    lone = {
        at: group[0]
        for at, group in enumerate(groups)
        if len(group) == 1 and is_character(group[0], size) and group[0].width < 1.4 * size
    }
    verdicts: list[Verdict | None] = [None] * len(groups)
    if lone:
        chances = glyph_chances(classifier, writing, list(lone.values())).tolist()
        for (at, glyph), (*row, none) in zip(lone.items(), chances, strict=True):
            labels = dict(zip(classifier.spec.labels, row, strict=True))
            verdicts[at] = Verdict(labels, none, glyph.height < 0.6 * size, whole)
    for at, group in enumerate(groups[1:-1], 1):
        if whole and len(group) == 1 and sign_of(group[0], span):
            verdicts[at] = Verdict({}, 1, True, whole)
    return verdicts


def reweighed(guesses: list[Guess], verdict: Verdict) -> list[Guess]:
    """Return the guesses with both opinions in their probabilities, best first."""
    if verdict.labels:
        favourite = max(verdict.labels, key=verdict.labels.__getitem__)
        if len(favourite) == 1:
            frames = guesses[0].frames[:1] or (0,)
            known = next((guess for guess in guesses if guess.text == favourite), None)
            raised = known or Guess(favourite, frames, 0)
            raised = replace(
                raised, probability=raised.probability + _UNHEARD * verdict.labels[favourite]
            )
            guesses = [raised, *(guess for guess in guesses if guess is not known)]
    weights = [guess.probability * _support(guess.text, verdict) for guess in guesses]
    total = sum(weights)
    fused = [
        replace(guess, probability=weight / total)
        for guess, weight in zip(guesses, weights, strict=True)
    ]
    return sorted(fused, key=lambda guess: -guess.probability)


def _support(text: str, verdict: Verdict) -> float:
    if not verdict.labels:
        # A point that is dropped changes the number, so one that the pen clearly made must show.
        return 1 if text else _MISSED_POINT
    core = text if verdict.whole or len(text) < 2 else text.strip(".,-") or text
    if core in verdict.labels:
        # Of what the classifier takes for no character at all, it has no opinion.
        chance = verdict.labels[core] + 0.3 * verdict.none
    elif core == "/":
        chance = verdict.labels.get("1", 0) + verdict.none
    elif core in SIGNS and verdict.small:
        chance = 0.3
    elif core == OTHER:
        # The classifier was never taught that an S, an O or a Z is not a digit.
        chance = max(verdict.none, 0.1)
    else:
        chance = verdict.none * (1 if core else 0.3)
    return float((chance + _FLOOR) ** _WEIGHT)
