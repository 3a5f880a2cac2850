"""Reads one page: all of it, its regions or its table."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

from inkdigit_engine.page import Page
from inkdigit_engine.reading.baselines import turn_of_print
from inkdigit_engine.reading.checks import checked
from inkdigit_engine.reading.grouping import fitted, grouped, rejoined
from inkdigit_engine.reading.judging import number_of, row_of, summary
from inkdigit_engine.reading.layout import Span, find_spans
from inkdigit_engine.reading.marks import Mark
from inkdigit_engine.reading.spelling import Spelling
from inkdigit_engine.reading.tables import read_table
from inkdigit_engine.reading.turning import upright
from inkdigit_engine.reading.view import View
from inkdigit_engine.reading.words import apart_from_words
from inkdigit_engine.reading.writing import Writing, find_writing
from inkdigit_engine.reading_result import Digits, Field, PageReading, ReadOptions, Region, Row
from inkdigit_engine.result import Box, Status

Speller: TypeAlias = Callable[[Writing, Span, bool, Digits | None], Spelling]
"""Also takes whether the span is the only one, and how many digits it should have."""


def read_page(page: Page, options: ReadOptions, spell: Speller) -> PageReading:
    if options.table:
        return read_table(View.of(page), options, partial(_rows, options.digits, spell))
    view = View.of(page)
    read = partial(_read_turned, view, options, spell)
    if options.rotate is not None or options.regions:
        return read(options.rotate or 0)
    writing = find_writing(view)
    printed = turn_of_print(writing) if writing else None
    return upright(_reading(view, writing, options, spell, 0), read, printed)


def _read_turned(view: View, options: ReadOptions, spell: Speller, degrees: int) -> PageReading:
    view = view.turned(degrees)
    return _reading(view, find_writing(view), options, spell, degrees)


def _reading(
    view: View, writing: Writing | None, options: ReadOptions, spell: Speller, degrees: int
) -> PageReading:
    rows: list[Row] = []
    fields = []
    for region in options.regions:
        box = _box_of(region, *view.page_size)
        if box.left >= view.page_size[0] or box.top >= view.page_size[1]:
            # Nobody has seen it, so it can't pass for an empty field.
            fields.append(Field(region.name, Status.REJECTED, None, "", "", box))
            continue
        own = []
        if writing:
            inside = partial(_is_inside, writing, box)
            own = _rows(options.digits, spell, writing, region.name, inside)
        fields.append(Field(region.name, *summary(own, "\n"), box))
        rows += own
    if writing and not options.regions:
        rows = _rows(options.digits, spell, writing)
    return PageReading(*summary(rows, "\n"), *view.page_size, degrees, tuple(rows), tuple(fields))


def _rows(
    digits: Digits | None,
    spell: Speller,
    writing: Writing,
    name: str = "",
    wanted: Callable[[Mark], bool] | None = None,
) -> list[Row]:
    found = find_spans(writing, wanted)
    alone = wanted is None and sum(map(len, found)) == 1

    def read(span: Span, count: Digits | None = None) -> Spelling:
        return checked(writing, span, spell(writing, span, alone, count))

    rows = []
    for spans in found:
        spelt = [part for span in spans for part in apart_from_words(span, read(span), read)]
        spelt = rejoined(spelt, read)
        spelt = grouped(spelt if digits is None else fitted(spelt, digits, read))
        numbers = [number_of(writing, span, spelling, digits) for span, spelling in spelt]
        if any(numbers):
            rows.append(row_of([number for number in numbers if number], name))
    return rows


def _box_of(region: Region, width: int, height: int) -> Box:
    sides = region.left, region.top, region.width, region.height
    scales = (width, height) * 2 if max(sides) <= 1 else (1,) * 4
    return Box(*(round(side * scale) for side, scale in zip(sides, scales, strict=True)))


def _is_inside(writing: Writing, box: Box, mark: Mark) -> bool:
    own = writing.box(mark)
    across, down = own.left + own.width / 2 - box.left, own.top + own.height / 2 - box.top
    return 0 <= across <= box.width and 0 <= down <= box.height
