"""Decides which spans of a row are one number: groups of thousands, or a field of known length."""

import math
import re
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from inkdigit_engine.reading.layout import Span
from inkdigit_engine.reading.spelling import Spelling, Spelt, is_digit
from inkdigit_engine.reading_result import Digits

# In character heights: the widest gap that may be inside a number, and that `digits` will close.
_NARROW = 1.3
_WIDEST_JOIN = 2.5
# The widest that a point leaves between two digits.
_POINT_GAP = 0.8
_THOUSANDS = re.compile(r"[-+]?(?![0၀])\d+( (\d{3})+)+([.,]\d+)?")
_TELEPHONE = re.compile(r"(\+|[0၀])(?=(\D?\d){6,14}$)[\d-]+( [\d-]{2,})+")
_EITHER = 0.7
_FAR_FETCHED = 0.05


def grouped(spelt: Spelt) -> Spelt:
    """Join `10 000`. `12 345` and `092 345 678` may be one number or more, so none is sure."""
    if len(spelt) < 2:
        return spelt
    numbers: Spelt = []
    for run in _close_runs(spelt):
        text = " ".join(spelling.text for _, spelling in run)
        if not run[1:] or not (_THOUSANDS.fullmatch(text) or _TELEPHONE.fullmatch(text)):
            numbers += run
        elif _THOUSANDS.fullmatch(text) and re.search(" [0၀]", text):
            numbers.append(_whole(run))
        else:
            numbers += [(span, each.doubted(_EITHER)) for span, each in run]
    return numbers


def rejoined(spelt: Spelt, spell: Callable[[Span], Spelling]) -> Spelt:
    """Join each number that a printed line parts at its decimal point."""
    numbers = spelt[:1]
    for span, spelling in spelt[1:]:
        before, first = numbers[-1]
        walled = math.isinf(span.space) and first.digits and spelling.digits
        if walled and before.glyphs[-1].gap(span.glyphs[0]) < _POINT_GAP * span.size:
            whole = replace(before, glyphs=before.glyphs + span.glyphs)
            both = spell(whole)
            if re.fullmatch(rf"-?\d{{{first.digits}}}[.,]\d+", both.text):
                numbers[-1] = whole, both.doubted(_EITHER)
                continue
        numbers.append((span, spelling))
    return numbers


def fitted(spelt: Spelt, digits: Digits, spell: Callable[[Span, Digits | None], Spelling]) -> Spelt:
    """Join, part and read again the numbers of a row that have too few digits or too many."""
    least, most = digits
    numbers = []
    waiting = spelt[::-1]
    while waiting:
        span, spelling = waiting.pop()
        count, glyphs = spelling.digits, span.glyphs
        if count and waiting and _continues(spelling, *waiting[-1], digits):
            whole = replace(span, glyphs=glyphs + waiting.pop()[0].glyphs)
            waiting.append((whole, spell(whole, None)))
        elif count > most and count >= 2 * least and (cut := _cut(span, spelling, digits)):
            parts = [replace(span, glyphs=part) for part in (glyphs[cut:], glyphs[:cut])]
            waiting += [(part, spell(part, None)) for part in parts]
        elif count and not least <= count <= most:
            forced = spell(span, digits)
            # A clear number of another length is a slip of the writer's, to be shown as written.
            clear = spelling.is_sure and forced.confidence < _FAR_FETCHED
            numbers.append((span, spelling.doubted(_EITHER) if clear else forced))
        else:
            numbers.append((span, spelling))
    return numbers


def _continues(before: Spelling, span: Span, spelling: Spelling, digits: Digits) -> bool:
    """Return whether a span is the rest of a number that is too short, or is too short itself."""
    if not spelling.digits or before.digits + spelling.digits > digits[1]:
        return False
    if before.digits < digits[0]:
        return span.space < _WIDEST_JOIN
    return spelling.digits < digits[0] and span.space < _NARROW


def _close_runs(spelt: Spelt) -> Iterator[Spelt]:
    run: Spelt = []
    for span, spelling in spelt:
        widest = _WIDEST_JOIN if spelling.text.startswith(("000", "၀၀၀")) else _NARROW
        if run and not (span.space < widest and spelling.digits and run[-1][1].digits):
            yield run
            run = []
        run.append((span, spelling))
    yield run


def _whole(run: Spelt) -> tuple[Span, Spelling]:
    span, spelling = run[0]
    for other, rest in run[1:]:
        span = replace(span, glyphs=span.glyphs + other.glyphs)
        confidence = spelling.confidence * rest.confidence
        spelling = replace(spelling, letters=spelling.letters + rest.letters, confidence=confidence)
    return span, spelling


def _cut(span: Span, spelling: Spelling, digits: Digits) -> int | None:
    """Return the glyph after the widest real gap that leaves enough digits on both sides."""
    places = [letter.mark.x for letter in spelling.letters if is_digit(letter.text)]
    gaps = {
        index: gap
        for index, glyph in enumerate(span.glyphs[1:], 1)
        if (gap := glyph.gap(span.glyphs[index - 1])) > 0.5 * span.size
        and digits[0] <= sum(x < glyph.left for x in places) <= len(places) - digits[0]
    }
    return max(gaps, key=gaps.__getitem__, default=None)
