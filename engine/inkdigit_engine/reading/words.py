"""Tells words from numbers, and parts a number from its label or its unit."""

import re
from collections.abc import Callable, Iterator
from itertools import chain, groupby, pairwise
from statistics import median

from msgspec.structs import replace

from inkdigit_engine.reading.layout import Span
from inkdigit_engine.reading.marks import Mark, is_character, joined, typical_height
from inkdigit_engine.reading.spelling import OTHER, Letter, Spelling, Spelt, is_digit

# An o, an i, an l and a t are read as these.
_LETTER_LIKE = "01"
_STILL_DIGITS = 0.7
_WORD_SPACE = 0.27
_WITH_UNIT = re.compile(r"\?{1,3}[.:]?\d[\d.,]*\d|(\d[\d.,]*\d|[23479])\?{1,3}")
"""Such as `Rs.25` and `25kg`."""


def is_word(span: Span, spelling: Spelling) -> bool:
    text = spelling.text
    others = text.count(OTHER)
    if others and _WITH_UNIT.fullmatch(text) and spelling.confidence > 0.3:
        return bool(_print_cases(span)) and not text.strip(_LETTER_LIKE + "568?")
    if spelling.digits <= others:
        return True
    if not span.complete or (spelling.is_sure and not others):
        return False
    plain = sum(is_digit(each) and each not in _LETTER_LIKE for each in text)
    if others >= 2 and 2 * others > plain:
        return True
    if others:
        return bool(_print_cases(span)) or (spelling.confidence < 0.1 and 3 * plain < len(text))
    return spelling.confidence < 0.3 and _print_cases(span) > (spelling.confidence > 0.05)


def apart_from_words(span: Span, spelling: Spelling, spell: Callable[[Span], Spelling]) -> Spelt:
    """Return the span, cut around each number that stands among its words: `Total 25 kg`."""
    if spelling.text.count(OTHER) < 2 or not spelling.digits or not span.complete:
        return [(span, spelling)]
    runs = groupby(_pieces(span), lambda piece: _is_numeric(joined(piece), spelling))
    parts = [(_part(span, list(chain(*pieces))), numeric) for numeric, pieces in runs]
    if len(parts) == 1:
        return [(span, spelling)]
    spelt: Spelt = []
    words: list[Mark] = []
    for part, numeric in parts:
        if numeric and (number := _number(span, part, spell(part))):
            spelt += [*_rest(span, words, spelling), (part, number)]
            words = []
        else:
            words += part.glyphs
    return spelt + _rest(span, words, spelling) if spelt else [(span, spelling)]


def _pieces(span: Span) -> Iterator[list[Mark]]:
    """Yield the glyphs between the gaps that are wide enough to be spaces between words."""
    glyphs = span.glyphs
    gaps = [before.gap(after) for before, after in pairwise(glyphs)]
    least = max(_WORD_SPACE * span.size, 1.6 * median(gaps or [0]))
    bounds = [0, *(at for at, gap in enumerate(gaps, 1) if gap > least), len(glyphs)]
    return (glyphs[start:end] for start, end in pairwise(bounds))


def _letters_in(piece: Mark, spelling: Spelling) -> list[Letter]:
    return [letter for letter in spelling.letters if piece.left <= letter.mark.x <= piece.right]


def _is_numeric(piece: Mark, spelling: Spelling) -> bool:
    seen = [letter.text for letter in _letters_in(piece, spelling)]
    return bool(seen) and OTHER not in seen


def _number(span: Span, part: Span, spelling: Spelling) -> Spelling | None:
    """Return the spelling of a part of a span of words, if that part is a number."""
    if not spelling.digits or OTHER in spelling.text or _print_cases(part) == 2:
        return None
    if part.size > 1.25 * max(glyph.height for glyph in span.glyphs if glyph not in part.glyphs):
        return spelling
    if spelling.text.strip(_LETTER_LIKE + "568.,-"):
        return spelling if spelling.confidence > 0.5 else None
    # Among letters of their own size, `I`, `Bo` and `Gill` pass for 1, 80 and 6111.
    likely = spelling.is_sure and (spelling.digits > 2 or not _print_cases(span))
    return spelling.doubted(_STILL_DIGITS) if likely else None


def _rest(span: Span, glyphs: list[Mark], spelling: Spelling) -> Spelt:
    """Return what is left over, with its own letters: it may be a number with a blot in it."""
    if not glyphs:
        return []
    own = _letters_in(joined(glyphs), spelling)
    return [(_part(span, glyphs), replace(spelling, letters=own).doubted(1))]


def _part(span: Span, glyphs: list[Mark]) -> Span:
    return replace(span, glyphs=glyphs, size=typical_height(glyphs))


def _print_cases(span: Span) -> int:
    """Return 2 for print with small letters, 1 for print of one height, and 0 for handwriting.

    Type stands on one line and keeps its heights more exactly than any hand.
    """
    glyphs = [glyph for glyph in span.glyphs if is_character(glyph, span.size)]
    slack = max(1, 0.04 * span.size)
    level = sum(abs(one.bottom - other.bottom) <= slack for one, other in pairwise(glyphs))
    if len(glyphs) < 3 or level < 0.6 * (len(glyphs) - 1):
        return 0
    heights = sorted(glyph.height for glyph in glyphs)
    low, high = heights[0], heights[-1 - len(heights) // 5]
    if 5 * sum(low + 1.5 * slack < height < high - 1.5 * slack for height in heights) > len(
        heights
    ):
        return 0
    return 2 if 0.6 * high < low < 0.86 * high else int(low >= high - 1.5 * slack)
