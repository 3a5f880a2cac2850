"""Weighs a line model's guesses at a lone glyph by what its size and the classifier say."""

from msgspec import Struct

from inkdigit_engine.classifier import Classifier
from inkdigit_engine.reading.ctc import Guess
from inkdigit_engine.reading.glyphs import glyph_chances
from inkdigit_engine.reading.layout import Span
from inkdigit_engine.reading.marks import Mark, is_character
from inkdigit_engine.reading.signs import sign_of
from inkdigit_engine.reading.spelling import OTHER, SIGNS
from inkdigit_engine.reading.writing import Writing

# The two models learnt from the same digits, so their errors are not independent.
_WEIGHT = 0.6
_FLOOR = 2e-3
# A line model's least likely answers are not as unlikely as it says.
_UNHEARD_DIGIT = 1e-3
_UNHEARD_SIGN = 0.1
# With room all round, a glyph is what the classifier was trained on, and it errs less of the two.
_ROOMY_WEIGHT = 1.2
_ROOMY_UNHEARD = 0.03


class Verdict(Struct, frozen=True):
    """A second opinion on one glyph: the sign that its shape makes it, or else the classifier's."""

    sign: str | None = None
    labels: dict[str, float] = {}
    none: float = 0
    small: bool = False
    """Whether it is small enough to be a sign all the same."""
    complete: bool = True
    """Whether the layout can be trusted to have found all the ink around it."""
    roomy: bool = False


def verdicts_on(
    classifier: Classifier, writing: Writing, span: Span, groups: list[list[Mark]]
) -> list[Verdict | None]:
    """Return a verdict on each group of glyphs that could be a single character."""
    verdicts: list[Verdict | None] = [None] * len(groups)
    lone = {}
    for at, group in enumerate(groups):
        if len(group) == 1:
            [glyph] = group
            large = is_character(glyph, span.size)
            sign = sign_of(writing, span, glyph) if span.complete else None
            # At either end, a dot is as likely to be a speck. A small digit can pass for a comma.
            inside = 0 < at < len(groups) - 1
            if sign in ("-", "/") or (sign and inside and not large):
                verdicts[at] = Verdict(sign)
            elif large and glyph.width < 1.4 * span.size:
                lone[at] = glyph
    if lone:
        chances = glyph_chances(classifier, writing, list(lone.values())).tolist()
        for (at, glyph), (*row, none) in zip(lone.items(), chances, strict=True):
            labels = dict(zip(classifier.spec.labels, row, strict=True))
            small = glyph.height < 0.6 * span.size
            gaps = (glyph.gap(other) for other in span.glyphs if other is not glyph)
            roomy = min(gaps, default=0) > 0.5 * span.size
            verdicts[at] = Verdict(None, labels, none, small, span.complete, roomy)
    return verdicts


def reweighed(guesses: list[Guess], verdict: Verdict) -> list[Guess]:
    """Return the guesses with both opinions in their probabilities, best first."""
    favourite = verdict.sign or max(verdict.labels, key=verdict.labels.__getitem__)
    unheard = _ROOMY_UNHEARD if verdict.roomy else _UNHEARD_DIGIT
    unheard = _UNHEARD_SIGN if verdict.sign else unheard * verdict.labels[favourite]
    if len(favourite) == 1 and all(guess.text != favourite for guess in guesses):
        guesses = [*guesses, Guess(favourite, guesses[0].frames[:1] or (0,), 0)]
    weights = [
        (guess.probability + unheard * (guess.text == favourite)) * _support(guess.text, verdict)
        for guess in guesses
    ]
    total = sum(weights)
    return [
        Guess(guess.text, guess.frames, weight / total)
        for weight, guess in sorted(zip(weights, guesses, strict=True), key=lambda pair: -pair[0])
    ]


def _support(text: str, verdict: Verdict) -> float:
    if verdict.sign:
        # A sign that is dropped, or taken for a digit, changes the number.
        alike = {text, verdict.sign} in ({".", ","}, {".", ":"}, {"-", "="}, {"-", "+"})
        return 1 if text == verdict.sign else 0.7 if alike else 0.04
    core = text if verdict.complete else text.strip(".,-") or text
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
    return float((chance + _FLOOR) ** (_ROOMY_WEIGHT if verdict.roomy else _WEIGHT))
