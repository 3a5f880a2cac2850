"""Looks again for the signs that a reading lacks: a minus or a point made with the pen's tip."""

from collections.abc import Iterator
from itertools import pairwise
from statistics import median

import cv2
import numpy as np
from msgspec.structs import replace

from inkdigit_engine.ink.masks import square
from inkdigit_engine.reading.layout import Span
from inkdigit_engine.reading.marks import Mark, joined, patches_of
from inkdigit_engine.reading.ruling import beyond_lines, points_on_lines
from inkdigit_engine.reading.spelling import Letter, Spelling, is_digit
from inkdigit_engine.reading.writing import Writing

# Shares of the pen's strength. What shows through the paper has about a twentieth.
_FAINTEST = 0.07
_PLAIN = 0.25
# A trace is as likely to be a speck, so its number is never sure.
_CHANCE = 0.6


def with_lost_signs(writing: Writing, span: Span, spelling: Spelling) -> Spelling:
    """Return the spelling with each dash, point and colon that is on the paper but not in it."""
    letters = spelling.letters
    pen = median(letter.mark.peak for letter in letters)
    traces = list(_traces(writing, span, pen))
    if not traces:
        return spelling
    found = []
    first = letters[0].mark
    if is_digit(letters[0].text):
        dashes = [each for each in traces if each.x < first.left and _is_dash(each, first, span)]
        found += [Letter("-", _CHANCE, dash) for dash in dashes[:1]]
    for before, after, room in gaps_of(letters, span.size):
        if (
            is_digit(before.text)
            and is_digit(after.text)
            and before.mark.gap(after.mark) < 1.1 * span.size
        ):
            # A hand leaves room for a sign, and dirt falls anywhere.
            between = [
                each
                for each in traces
                if before.mark.right - 2 < each.x < after.mark.left + 2
                and (room > 0.08 * span.size or each.peak > _PLAIN * pen)
            ]
            found += _sign(between, joined((before.mark, after.mark)), span)
    points = [letter for letter in letters[1:-1] if letter.text == "."]
    colons = [point for point in points if any(_is_over(each, point.mark, span) for each in traces)]
    if not found and not colons:
        return spelling
    found += [Letter(":", _CHANCE, each.mark) if each in colons else each for each in letters]
    found.sort(key=lambda letter: letter.mark.x)
    return replace(spelling, letters=found).doubted(_CHANCE)


def gaps_of(letters: list[Letter], size: float) -> Iterator[tuple[Letter, Letter, float]]:
    """Yield each two neighbours, and how much further apart they are than the others."""
    gaps = [before.mark.gap(after.mark) for before, after in pairwise(letters)]
    for at, (before, after) in enumerate(pairwise(letters)):
        yield before, after, gaps[at] - median(gaps[:at] + gaps[at + 1 :] or [0.2 * size])


def _traces(writing: Writing, span: Span, pen: float) -> Iterator[Mark]:
    """Yield the small patches of ink around a span, however faint beside its strokes."""
    whole, size = joined(span.glyphs), span.size
    top, left = max(0, whole.top - round(0.3 * size)), max(0, whole.left - round(1.8 * size))
    window = np.s_[top : whole.bottom + round(0.5 * size), left : whole.right + round(size / 2)]
    strength = beyond_lines(writing.darkness.strength[window], size)
    if writing.is_ruled:
        hidden = points_on_lines(writing.darkness.strength[window], size)
        # A line is never quite even, so what lies on it must be plain.
        strength = cv2.max(strength, cv2.threshold(hidden, _PLAIN * pen, 0, cv2.THRESH_TOZERO)[1])
    if writing.ruling.upright is not None:
        # A comb's teeth are short, and darker where they meet its rule.
        strength = cv2.subtract(strength, cv2.min(writing.ruling.upright[window], round(0.2 * pen)))
    least = max(_FAINTEST * pen, 1.6 * whole.noise)
    edge = cv2.max(cv2.convertScaleAbs(cv2.dilate(strength, square(5)), alpha=0.5), round(least))
    stats = patches_of(cv2.compare(strength, edge, cv2.CMP_GT))[2]
    for x, y, width, height, area in stats[1:].tolist():
        if x and area >= 3 and height < 0.35 * size and top + y < whole.bottom + 0.1 * size:
            peak = int(strength[y : y + height, x : x + width].max())
            box = left + x, top + y, left + x + width, top + y + height
            yield Mark(*box, peak, area, whole.paper, whole.noise, ())


def _sign(traces: list[Mark], pair: Mark, span: Span) -> list[Letter]:
    """Return the sign, if any, that the traces between a `pair` of digits make."""
    for trace in sorted(traces, key=lambda each: -each.peak):
        if _is_dash(trace, pair, span):
            return [Letter("-", _CHANCE, trace)]
        if trace.y > pair.y + 0.15 * pair.height and trace.width < 0.3 * span.size:
            colon = any(_is_over(other, trace, span) for other in traces)
            comma = trace.height > max(0.2 * span.size, 1.5 * trace.width)
            return [Letter(":" if colon else "," if comma else ".", _CHANCE, trace)]
    return []


def _is_dash(trace: Mark, digits: Mark, span: Span) -> bool:
    return (
        max(0.25 * span.size, 2 * trace.height) < trace.width < 1.1 * span.size
        and abs(trace.y - digits.y) < 0.27 * span.size
        and trace.gap(digits) < 0.7 * span.size
    )


def _is_over(dot: Mark, point: Mark, span: Span) -> bool:
    return (
        abs(dot.x - point.x) < 0.13 * span.size
        and 0.25 * span.size < point.bottom - dot.y < 0.75 * span.size
        and dot.width < 0.25 * span.size
        and dot.peak > 0.4 * point.peak
    )
