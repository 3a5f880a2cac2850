"""Finds the marks of the writing on a page, at the size and the tilt that suit them."""

import cv2
import numpy as np
from cv2.typing import MatLike
from msgspec import Struct
from numpy.typing import NDArray

from inkdigit_engine.errors import ImageError
from inkdigit_engine.ink.masks import above, square
from inkdigit_engine.limits import MAX_PAGE_MARKS
from inkdigit_engine.page import Pixels
from inkdigit_engine.reading.dirt import pen_of
from inkdigit_engine.reading.marks import (
    LEAST_HEIGHT,
    Darkness,
    Mark,
    darkness_of,
    find_marks,
    is_character,
    joined,
    typical_height,
)
from inkdigit_engine.reading.ruling import Ruling, may_be_ruled, remove_ruling
from inkdigit_engine.reading.strays import without_rings
from inkdigit_engine.reading.survey import tilt_of, writing_size
from inkdigit_engine.reading.view import SMALL_CROP, View
from inkdigit_engine.result import Box, Cause

_SURVEY_AREA = 900_000
_WORKING_SIZE = 32
# Writing that fills this share of an image's height is a crop of one line.
_CROP_FILL = 0.36
_HALO = 3


class Writing(Struct, frozen=True):
    """The marks on a page, and the pictures that they were found in."""

    view: View
    darkness: Darkness
    ruling: Ruling
    labels: MatLike
    marks: list[Mark]
    size: float
    """The height of a typical character, in pixels of the view."""
    cropped: bool
    """Whether the image is a crop of one line."""

    @property
    def is_ruled(self) -> bool:
        return self.ruling.rest is not self.darkness.strength

    def box(self, mark: Mark) -> Box:
        return self.view.box(mark.left, mark.top, mark.right, mark.bottom)

    def ink(self, glyph: Mark) -> Pixels:
        """Return a glyph's own ink, cropped, light on black."""
        top, left = max(0, glyph.top - _HALO), max(0, glyph.left - _HALO)
        window = np.s_[top : glyph.bottom + _HALO, left : glyph.right + _HALO]
        labels = self.labels[window]
        own = owned(labels, glyph.labels)
        # The faint ends of its strokes lie just outside it.
        kept = (cv2.dilate(own.view(np.uint8), square(2 * _HALO)) > 0) & (own | (labels == 0))
        if self.is_ruled:
            kept &= self.ruling.rest[window] > self.darkness.strength[window] // 2
        ink = np.maximum(self.darkness.sharp[window], glyph.noise) - glyph.noise
        ink *= kept
        left, top, width, height = cv2.boundingRect(above(ink, 0.2 * float(ink.max())))
        return ink[top : top + height, left : left + width] if width else ink


def owned(labels: MatLike, own: tuple[int, ...]) -> NDArray[np.bool_]:
    return labels == own[0] if len(own) == 1 else np.isin(labels, own)


def find_writing(view: View) -> Writing | None:
    """Return the marks on a page, or None if it is blank."""
    rows, columns = view.grey.shape
    if min(rows, columns) < LEAST_HEIGHT:
        return None
    if rows <= SMALL_CROP and columns >= rows:
        # One line needs no survey.
        crop = view.shrunk(rows / 80) if rows > 96 else view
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
    cropped = size >= _CROP_FILL * rows
    if size > 1.3 * _WORKING_SIZE:
        view, size = view.shrunk(size / _WORKING_SIZE), _WORKING_SIZE
    if tilt and not cropped:
        writing = _writing(view.levelled(tilt), size, cropped)
        if writing is None or _shows_tilt(writing):
            return writing
    return _writing(view, size, cropped)


def _writing(view: View, size: float, cropped: bool) -> Writing | None:
    darkness = darkness_of(view.grey, cropped)
    ruling = Ruling(darkness.strength, None)
    if not cropped:
        # A form's print may set the size, and the handwriting on it be three times as large.
        ruling = remove_ruling(darkness.strength, darkness.noise, size, max(2.2 * size, 64))
    elif may_be_ruled(darkness.strength, int(darkness.noise.item(0)), size):
        ruling = remove_ruling(darkness.strength, darkness.noise, size, 1.7 * size)
    marks, labels = find_marks(ruling.rest, darkness, size)
    if len(marks) > MAX_PAGE_MARKS:
        raise ImageError(
            Cause.TOO_LARGE,
            f"The page has over {MAX_PAGE_MARKS:,} separate marks. Crop it to the writing.",
        )
    if not cropped:
        marks = without_rings(marks, labels)
    large = [mark for mark in marks if mark.height >= 0.3 * size]
    likely = [mark for mark in large if mark.height <= 2.5 * size] or large
    if not likely:
        return None
    return Writing(view, darkness, ruling, labels, marks, typical_height(likely), cropped)


def _shows_tilt(writing: Writing) -> bool:
    """Return whether there is enough to level by: a digit or two lean without the page doing so."""
    darkness, size = writing.darkness, writing.size
    lines = cv2.subtract(cv2.subtract(darkness.strength, writing.ruling.rest), darkness.noise)
    pen = pen_of(writing.marks, size)
    lines = cv2.bitwise_and(lines, above(darkness.paper, 0.85 * pen.paper))
    if cv2.countNonZero(lines) > 30 * size:
        return True
    characters = [mark for mark in writing.marks if is_character(mark, size)]
    characters = [mark for mark in characters if not pen.outshines([mark], 1.1)]
    return len(characters) > 6 or joined(characters).width > 3 * writing.size
