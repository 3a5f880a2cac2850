"""Finds the writing on a page, whatever the paper, the pen and the light."""

import cv2
from msgspec import Struct

from inkdigit_engine.ink.colour import to_grey
from inkdigit_engine.ink.paper import Marks, marks_on_flat_paper, marks_on_uneven_paper
from inkdigit_engine.ink.pieces import Rect, Writing, find_writing
from inkdigit_engine.ink.rules import erase_box, erase_rules
from inkdigit_engine.page import Page, Pixels
from inkdigit_engine.result import Box

# A page is searched at about this size; writing that is small there gets a second, closer look.
_SEARCH_SIDE = 200
_ENOUGH_DETAIL = 56


class Ink(Struct, frozen=True, gc=False):
    pixels: Pixels
    """The writing alone, cropped, light on black."""
    box: Box


def find_ink(page: Page) -> Ink | None:
    """Return the ink with the paper removed, or None for a blank page."""
    found = _search(page.pixels, nested=False)
    if found is None:
        return None
    pixels, (left, top, width, height) = found
    rows, columns = page.pixels.shape[:2]
    if columns != page.width or rows != page.height:
        across, down = page.width / columns, page.height / rows
        left, top = int(left * across), int(top * down)
        width, height = max(1, int(width * across)), max(1, int(height * down))
    return Ink(pixels, Box(left, top, width, height))


def _search(pixels: Pixels, nested: bool) -> tuple[Pixels, Rect] | None:
    view, step = _shrunk(pixels)
    writing = _writing(to_grey(view))
    if writing is None:
        return None
    left, top, width, height = writing.rect
    if step > 1:
        left, top = left * step, top * step
        width = min(width * step, pixels.shape[1] - left)
        height = min(height * step, pixels.shape[0] - top)
    rect = left, top, width, height

    if writing.solid and not nested:
        # A sheet or a sticky note on a plain table: the writing is inside it.
        inside = _search_within(pixels, rect, -0.02 * min(width, height))
        if inside is not None:
            return inside
    elif step > 1 and max(width, height) < _ENOUGH_DETAIL * step and not nested:
        closer = _search_within(pixels, rect, 0.45 * max(width, height) + 3 * step)
        if closer is not None:
            return closer
    return writing.pixels, rect


def _search_within(pixels: Pixels, rect: Rect, margin: float) -> tuple[Pixels, Rect] | None:
    x, y, width, height = rect
    left, top = max(0, round(x - margin)), max(0, round(y - margin))
    crop = pixels[top : round(y + height + margin), left : round(x + width + margin)]
    found = _search(crop, nested=True)
    if found is None:
        return None
    ink, (x, y, width, height) = found
    return ink, (left + x, top + y, width, height)


def _shrunk(pixels: Pixels) -> tuple[Pixels, int]:
    rows, columns = pixels.shape[:2]
    if rows <= _SEARCH_SIDE and columns <= _SEARCH_SIDE:
        return pixels, 1
    step = min(-(-max(rows, columns) // _SEARCH_SIDE), rows, columns)
    # Area averaging keeps a hairline as a faint stroke; nearest-neighbour would skip it.
    view: Pixels = cv2.resize(pixels, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA)
    return view, step


def _writing(grey: Pixels) -> Writing | None:
    marks: Marks | None = marks_on_flat_paper(grey)
    if marks is None:
        marks = marks_on_uneven_paper(grey)
        if marks is None:
            return None
        marks = erase_rules(marks)
    writing = find_writing(marks)
    if writing is not None and writing.boxy:
        inside = erase_box(marks, writing.rect)
        if inside is not None:
            return find_writing(inside) or writing
    return writing
