"""Finds the rows on a page and the numbers in each row, without a model."""

from collections.abc import Callable
from statistics import median

import cv2
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from inkdigit_engine.errors import ImageError
from inkdigit_engine.limits import MAX_PAGE_MARKS
from inkdigit_engine.page import Page, Pixels
from inkdigit_engine.reading.marks import Darkness, Mark, darkness_of, find_marks, ink_mask, joined
from inkdigit_engine.reading.rows import find_rows, is_character
from inkdigit_engine.reading.ruling import Ruling, remove_ruling
from inkdigit_engine.reading.spacing import glyphs_of, height_of, split_numbers
from inkdigit_engine.reading.survey import tilt_of, typical_height, writing_size
from inkdigit_engine.reading.view import View
from inkdigit_engine.result import Box, Cause

PAGE_SIDE = 1900
"""What to decode a page at: a 12 MP photo is halved, and so is A4 at 300 dots an inch."""

_SURVEY_AREA = 900_000
_WORKING_SIZE = 32
# Writing that fills this share of an image's height is a crop of one line.
_CROP_FILL = 0.36
_SMALL_CROP = 128


class Writing(Struct, frozen=True):
    """The marks on a page, and the pictures that they were found in."""

    view: View
    darkness: Darkness
    ruling: Ruling
    labels: NDArray[np.int32]
    marks: list[Mark]
    size: float
    """The height of a typical character, in pixels of the view."""
    cropped: bool
    """Whether the image is a crop of one line."""

    def box(self, mark: Mark) -> Box:
        return self.view.box(mark.left, mark.top, mark.right, mark.bottom)


class Span(Struct, frozen=True):
    """The glyphs of what seems to be one number or one word, from the left."""

    glyphs: list[Mark]
    size: float
    doubtful: bool = False
    """Whether it may well be no writing at all: show-through, a crease, the grain of a table."""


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


def find_writing(view: View) -> Writing | None:
    """Return the marks on a page, or None if it is blank."""
    rows, columns = view.grey.shape
    if rows <= _SMALL_CROP and columns >= rows:
        crop = view.shrunk(rows / 56) if rows > 72 else view
        writing = _writing(crop, 0.62 * crop.grey.shape[0], cropped=True)
        if writing and writing.size >= _CROP_FILL * crop.grey.shape[0]:
            return writing

    survey, factor = view, 1
    while survey.grey.size > _SURVEY_AREA:
        survey, factor = survey.shrunk(2), 2 * factor
    tilt = tilt_of(survey.grey)
    size = writing_size(survey.levelled(tilt).grey)
    if size is None:
        # Writing may be too small for the survey.
        return _writing(view, 12, cropped=False) if factor > 1 else None
    size *= factor
    shrink = size / _WORKING_SIZE if size > 1.3 * _WORKING_SIZE else 1
    view, size = view.shrunk(shrink), size / shrink
    if size * shrink >= _CROP_FILL * rows:
        return _writing(view, size, cropped=True)
    writing = _writing(view.levelled(tilt), size, cropped=False)
    if tilt and writing and not _shows_tilt(writing):
        return _writing(view, size, cropped=False)
    return writing


def find_spans(writing: Writing, wanted: Callable[[Mark], bool] | None = None) -> list[list[Span]]:
    """Return the rows of the page, or of its `wanted` marks, in reading order."""
    marks, size = list(filter(wanted, writing.marks)), writing.size
    if not any(is_character(mark, 0.7 * size) for mark in marks):
        return []
    if wanted:
        size = typical_height(marks)
    characters = [mark for mark in marks if is_character(mark, size)]
    pen = (
        max(characters, key=lambda mark: mark.peak).peak
        if len(characters) < 8
        else (sorted(mark.peak for mark in characters)[len(characters) * 4 // 5])
    )
    paper = _paper_under(writing, [mark for mark in characters if mark.peak >= 0.7 * pen])

    rows = []
    found = find_rows(marks, size)
    for row in _without_scraps(found, size) if writing.cropped else found:
        height = height_of(row, size)
        glyphs = glyphs_of(_without_dirt(row, height), height)
        spans = []
        for number in split_numbers(glyphs, _walls(writing, glyphs), height):
            if any(is_character(glyph, 0.7 * height) for glyph in number):
                faint = median(glyph.peak for glyph in number) < 0.35 * pen
                doubtful = faint or _paper_under(writing, number) < 0.7 * paper
                spans.append(Span(number, height_of(number, height), doubtful))
        if spans:
            rows.append(spans)
    return rows


def ink_of(writing: Writing, glyph: Mark) -> Pixels:
    """Return a glyph's own ink, cropped, light on black."""
    window = np.s_[
        max(0, glyph.top - 1) : glyph.bottom + 1, max(0, glyph.left - 1) : glyph.right + 1
    ]
    labels = writing.labels[window]
    own = labels == glyph.labels[0] if len(glyph.labels) == 1 else np.isin(labels, glyph.labels)
    ink: Pixels = writing.ruling.rest[window] * cv2.dilate(own.view(np.uint8), None)
    return ink


def _writing(view: View, size: float, cropped: bool) -> Writing | None:
    darkness = darkness_of(view.grey, cropped)
    # A form's print sets the size, and the handwriting on it may be three times as large.
    longest = 1.7 * size if cropped else max(2.2 * size, 64)
    ruling = remove_ruling(darkness.strength, darkness.noise, size, longest)
    mask = ink_mask(ruling.rest, darkness.noise, size)
    marks, labels = find_marks(mask, ruling.rest, darkness.noise)
    if len(marks) > MAX_PAGE_MARKS:
        raise ImageError(
            Cause.TOO_LARGE,
            f"The page has over {MAX_PAGE_MARKS:,} separate marks. Crop it to the writing.",
        )
    likely = [mark for mark in marks if 0.3 * size <= mark.height <= 2.5 * size]
    if not likely:
        return None
    return Writing(view, darkness, ruling, labels, marks, typical_height(likely), cropped)


def _shows_tilt(writing: Writing) -> bool:
    """Return whether there is enough to level by: a digit or two lean without the page doing so."""
    if writing.ruling.rest is not writing.darkness.strength:
        return True
    characters = [mark for mark in writing.marks if is_character(mark, writing.size)]
    return len(characters) > 6 or joined(characters).width > 3 * writing.size


def _without_scraps(rows: list[list[Mark]], size: float) -> list[list[Mark]]:
    """Leave out what a crop of one line shows of its surroundings."""
    if len(rows) < 2:
        return rows
    inks = [sum(mark.area * mark.peak for mark in row) for row in rows]
    main = rows[inks.index(max(inks))]
    middle = median(mark.y for mark in main)
    kept = []
    for row, ink in zip(rows, inks, strict=True):
        if row is not main and abs(median(mark.y for mark in row) - middle) < 0.8 * size:
            main += row
        elif row is main or (ink > 0.15 * max(inks) and typical_height(row) > 0.7 * size):
            kept.append(row)
    main.sort(key=lambda mark: mark.left)
    return kept


def _without_dirt(row: list[Mark], size: float) -> list[Mark]:
    """Leave out the marks that are too faint or too fine for the pen that wrote those near them."""
    kept = []
    for index, mark in enumerate(row):
        others = row[max(0, index - 6) : index + 7]
        near = [
            other for other in others if other.gap(mark) < 4 * size and is_character(other, size)
        ]
        if not near:
            kept.append(mark)
            continue
        pen = max(near, key=lambda other: other.peak)
        if is_character(mark, size):
            peers = [other for other in near if 0.6 < other.peak / mark.peak < 1.7]
            # A faint number beside a dark one has company; a smudge has none.
            keep = mark.peak >= 0.36 * pen.peak or (
                any(other is not mark and other.gap(mark) < 0.6 * size for other in peers)
                and all(
                    other.gap(mark) > _CLEAR * size
                    for other in near
                    if other.peak > 2.5 * mark.peak
                )
            )
        else:
            closest = min(near, key=lambda other: other.gap(mark))
            stroke = closest.area / (2.2 * closest.height + closest.width)
            keep = mark.peak >= 0.4 * closest.peak and mark.area >= 0.6 * stroke**2
        if keep:
            kept.append(mark)
    return kept


_CLEAR = 0.7


def _walls(writing: Writing, glyphs: list[Mark]) -> list[float]:
    """Return where upright printed lines cross a row."""
    upright = writing.ruling.upright
    if upright is None or len(glyphs) < 2:
        return []
    rows, columns = upright.shape
    xs = np.arange(columns)
    middle = np.interp(xs, [glyph.x for glyph in glyphs], [glyph.y for glyph in glyphs])
    ys = middle + writing.size * np.linspace(-0.45, 0.45, 7)[:, None]
    points = ys.astype(np.intp).clip(0, rows - 1), xs
    # What shows through from the other side of the paper divides nothing.
    clear = writing.darkness.strength[points] > 0.15 * median(glyph.peak for glyph in glyphs)
    crossed = np.count_nonzero(upright[points] * clear, axis=0) >= 5
    edges = np.flatnonzero(np.diff(crossed, prepend=False, append=False))
    walls: list[float] = edges.reshape(-1, 2).mean(axis=1).tolist()
    # Writing that runs across the lines, as on squared paper, pays them no heed.
    ignored = sum(any(glyph.left + 2 < x < glyph.right - 2 for x in walls) for glyph in glyphs)
    return [] if 4 * ignored >= len(glyphs) else walls


def _paper_under(writing: Writing, marks: list[Mark]) -> float:
    return float(median(writing.darkness.paper.item(int(mark.y), int(mark.x)) for mark in marks))
