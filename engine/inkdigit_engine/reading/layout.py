"""Finds the rows on a page and the numbers in each row, without a model."""

import math
from collections.abc import Callable
from statistics import median

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from inkdigit_engine.page import Page
from inkdigit_engine.reading.dirt import (
    CLEAR,
    Pen,
    clarity,
    may_be_texture,
    pen_of,
    without_cut_ends,
    without_dirt,
    without_scraps,
)
from inkdigit_engine.reading.marks import Mark, is_character, typical_height
from inkdigit_engine.reading.rows import find_rows
from inkdigit_engine.reading.spacing import (
    glyphs_of,
    height_of,
    is_walled,
    mended,
    split_numbers,
    split_sizes,
    widest_gap,
)
from inkdigit_engine.reading.strays import is_underline
from inkdigit_engine.reading.view import View
from inkdigit_engine.reading.writing import Writing, find_writing
from inkdigit_engine.result import Box

PAGE_SIDE = 1900
"""What to decode a page at: a 12 MP photo is halved, and so is A4 at 300 dots an inch."""


class Span(Struct, frozen=True):
    """The glyphs of what seems to be one number or one word, from the left."""

    glyphs: list[Mark]
    size: float
    doubtful: bool
    """Whether it may well be no writing at all: show-through, a crease, the grain of a table."""
    complete: bool
    """Whether its glyphs are all of its ink. On a patterned crop, faint strokes may be missing."""
    space: float = math.inf
    """The gap before it, in character heights. It is infinite across a table's wall."""


def character_rows(page: Page) -> list[list[Box]]:
    """Return the boxes of the characters in each row, for writing whose characters stand apart."""
    writing = find_writing(View.of(page))
    if writing is None:
        return []
    rows = [
        [
            writing.box(glyph)
            for span in row
            for glyph in span.glyphs
            if is_character(glyph, span.size)
        ]
        for row in find_spans(writing)
        if sum(len(span.glyphs) for span in row) > 2 or not all(span.doubtful for span in row)
    ]
    return [row for row in rows if row]


def find_spans(writing: Writing, wanted: Callable[[Mark], bool] | None = None) -> list[list[Span]]:
    """Return the rows of the page, or of its `wanted` marks, in reading order."""
    pen, size = pen_of(writing.marks, writing.size), writing.size
    marks = [mark for mark in filter(wanted, writing.marks) if pen.may_have_made(mark)]
    marks = [mark for mark in marks if not is_underline(mark, size)]
    if wanted and any(is_character(mark, 0.7 * size) for mark in marks):
        size = typical_height(marks)
    if writing.cropped:
        marks = without_cut_ends(marks, size, writing.labels.shape[0])
    found = find_rows(mended(marks, size), size)
    found = without_scraps(found, size) if writing.cropped else found
    rows, widest = [], widest_gap(found, size)
    for row in found:
        spans = []
        for part in [row] if writing.cropped else split_sizes(row):
            height = height_of(part, size)
            glyphs = glyphs_of(without_dirt(part, height), height)
            walls, last = _walls(writing, glyphs, height), None
            for number in split_numbers(glyphs, walls, height, widest):
                if span := _span(writing, pen, number, height):
                    if last and not is_walled(last, number[0], walls, height):
                        span = replace(span, space=last.gap(number[0]) / height)
                    spans.append(span)
                    last = number[-1]
        if spans:
            rows.append(spans)
    return rows


def _span(writing: Writing, pen: Pen, glyphs: list[Mark], height: float) -> Span | None:
    """Return the glyphs as a span, unless they are plainly no writing."""
    large = [glyph for glyph in glyphs if is_character(glyph, 0.7 * height)]
    if not large:
        return None
    if not writing.cropped and pen.outshines(large, 1.1) and _lines_the_frame(writing, large):
        return None
    # Whoever crops one line knows that there is writing in it.
    texture = not writing.cropped and may_be_texture(large, writing.size)
    weak = pen.doubts(large)
    shapely = sum(min(glyph.height / 0.6, glyph.width / 0.25) > writing.size for glyph in large)
    if texture and weak and shapely < 2:
        return None
    complete = not writing.cropped or clarity(large) > CLEAR
    return Span(glyphs, height_of(glyphs, height), texture or weak, complete)


def _lines_the_frame(writing: Writing, glyphs: list[Mark]) -> bool:
    """Return whether most glyphs run off the picture, as the grain of a strip of table does."""
    width, height = writing.view.page_size
    cut = sum(
        min(box.left, box.top, width - box.left - box.width, height - box.top - box.height)
        <= 0.15 * box.height
        for box in map(writing.box, glyphs)
    )
    return 2 * cut >= len(glyphs)


def _walls(writing: Writing, glyphs: list[Mark], size: float) -> list[float]:
    """Return where upright printed lines cross a row."""
    upright = writing.ruling.upright
    if upright is None or len(glyphs) < 2:
        return []
    rows, columns = upright.shape
    xs = np.arange(columns)
    middle = np.interp(xs, [glyph.x for glyph in glyphs], [glyph.y for glyph in glyphs])
    ys = middle + size * np.linspace(-0.45, 0.45, 7)[:, None]
    points = ys.astype(np.intp).clip(0, rows - 1), xs
    crossed = np.count_nonzero(upright[points], axis=0) >= 5
    # What shows through from the other side of the paper divides nothing.
    least = 0.13 * median(glyph.peak for glyph in glyphs)
    if not crossed.any() or np.quantile(writing.darkness.strength[points][:, crossed], 0.8) < least:
        return []
    edges = np.flatnonzero(np.diff(crossed, prepend=False, append=False))
    walls: list[float] = edges.reshape(-1, 2).mean(axis=1).tolist()
    return walls
