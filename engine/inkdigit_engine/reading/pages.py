"""Reads one page: all of it, or its regions."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

from msgspec.structs import replace

from inkdigit_engine.page import Page
from inkdigit_engine.reading.judging import number_of, row_of, summary
from inkdigit_engine.reading.layout import Span, find_spans
from inkdigit_engine.reading.marks import Mark
from inkdigit_engine.reading.spelling import Spelling, is_digit
from inkdigit_engine.reading.turning import upright
from inkdigit_engine.reading.view import View
from inkdigit_engine.reading.writing import Writing, find_writing
from inkdigit_engine.reading_result import Digits, Field, PageReading, ReadOptions, Region, Row
from inkdigit_engine.result import Box

Speller: TypeAlias = Callable[[Writing, Span, bool, Digits | None], Spelling]
"""Also takes whether the span is the only one, and how many digits it should have."""


def read_page(page: Page, options: ReadOptions, spell: Speller) -> PageReading:
    read = partial(_read_turned, View.of(page), options, spell)
    if options.rotate is not None or options.regions:
        return read(options.rotate or 0)
    return upright(read)


def _read_turned(view: View, options: ReadOptions, spell: Speller, degrees: int) -> PageReading:
    view = view.turned(degrees)
    writing = find_writing(view)
    rows: list[Row] = []
    fields = []
    for region in options.regions:
        box = _box_of(region, *view.page_size)
        own = _rows(writing, options.digits, spell, region.name, box) if writing else []
        fields.append(Field(region.name, *summary(own, "\n"), box))
        rows += own
    if writing and not options.regions:
        rows = _rows(writing, options.digits, spell)
    return PageReading(*summary(rows, "\n"), *view.page_size, degrees, tuple(rows), tuple(fields))


def _rows(
    writing: Writing, digits: Digits | None, spell: Speller, name: str = "", box: Box | None = None
) -> list[Row]:
    found = find_spans(writing, partial(_is_inside, writing, box) if box else None)
    alone = box is None and sum(map(len, found)) == 1
    rows = []
    for spans in found:
        spelt = [(span, spell(writing, span, alone, None)) for span in spans]
        if digits is not None:
            spelt = _fitted(spelt, digits, lambda span, count: spell(writing, span, alone, count))
        numbers = [number_of(writing, span, spelling, digits) for span, spelling in spelt]
        if any(numbers):
            rows.append(row_of([number for number in numbers if number], name))
    return rows


def _fitted(
    spelt: list[tuple[Span, Spelling]],
    digits: Digits,
    spell: Callable[[Span, Digits | None], Spelling],
) -> list[tuple[Span, Spelling]]:
    """Join, part and read again the numbers of a row that have too few digits or too many."""
    least, most = digits
    fitted = []
    waiting = spelt[::-1]
    while waiting:
        span, spelling = waiting.pop()
        count, glyphs = spelling.digits, span.glyphs
        if 0 < count < least and waiting and 0 < waiting[-1][1].digits <= most - count:
            whole = replace(span, glyphs=glyphs + waiting.pop()[0].glyphs)
            waiting.append((whole, spell(whole, None)))
        elif count > most and count >= 2 * least and (cut := _cut(span, spelling, digits)):
            parts = [replace(span, glyphs=part) for part in (glyphs[cut:], glyphs[:cut])]
            waiting += [(part, spell(part, None)) for part in parts]
        elif count and not least <= count <= most:
            fitted.append((span, spell(span, digits)))
        else:
            fitted.append((span, spelling))
    return fitted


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


def _box_of(region: Region, width: int, height: int) -> Box:
    sides = region.left, region.top, region.width, region.height
    scales = (width, height) * 2 if max(sides) <= 1 else (1,) * 4
    return Box(*(round(side * scale) for side, scale in zip(sides, scales, strict=True)))


def _is_inside(writing: Writing, box: Box, mark: Mark) -> bool:
    own = writing.box(mark)
    across, down = own.left + own.width / 2 - box.left, own.top + own.height / 2 - box.top
    return 0 <= across <= box.width and 0 <= down <= box.height
