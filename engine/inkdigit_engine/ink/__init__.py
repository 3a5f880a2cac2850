"""Finds the writing on a page, whatever the paper, the pen and the light."""

import cv2
from msgspec import Struct
from msgspec.structs import replace

from inkdigit_engine.ink.colour import to_grey
from inkdigit_engine.ink.paper import Marks, marks_on_flat_paper, marks_on_uneven_paper
from inkdigit_engine.ink.pieces import Writing, find_writing
from inkdigit_engine.ink.rings import erase_ring
from inkdigit_engine.ink.rules import erase_box, erase_rules, erase_underline
from inkdigit_engine.ink.sheet import cut_out, find_sheet, is_the_sheet
from inkdigit_engine.ink.watching import Observer, Step, observer_of
from inkdigit_engine.page import Page, Pixels
from inkdigit_engine.result import Box

# A page is searched at about this size; writing that is small there gets a second, closer look.
_SEARCH_SIDE = 200
_ENOUGH_DETAIL = 56
# Anything smaller is dust.
_LEAST_SIDE = 4


class Ink(Struct, frozen=True, gc=False):
    pixels: Pixels
    """The writing alone, cropped, light on black."""
    box: Box
    whole: bool
    """Whether it is known to be in one piece."""


def find_ink(page: Page) -> Ink | None:
    """Return the ink with the paper removed, or None for a blank page."""
    observe = observer_of(page)
    found = _search(page.pixels, observe)
    if found is None:
        return None
    pixels, (left, top, width, height) = found.pixels, found.rect
    rows, columns = page.pixels.shape[:2]
    if max(width, height) < max(_LEAST_SIDE, max(rows, columns) // 120):
        observe(Step.DUST, pixels, None)
        return None
    observe(Step.INK, pixels, None)
    if columns != page.width or rows != page.height:
        across, down = page.width / columns, page.height / rows
        left, top = int(left * across), int(top * down)
        width, height = max(1, int(width * across)), max(1, int(height * down))
    return Ink(pixels, Box(left, top, width, height), found.whole)


def _search(pixels: Pixels, observe: Observer, nested: bool = False) -> Writing | None:
    view, step = _shrunk(pixels)
    grey = to_grey(view)
    observe(Step.CLOSER if nested else Step.GREY, grey, None)
    outline = None if nested else find_sheet(grey)
    if outline is not None:
        sheet, (left, top, width, height) = cut_out(pixels, outline * step + step // 2)
        observe(Step.SHEET, sheet, None)
        found = _search(sheet, observe)
        if found is not None and not is_the_sheet(found.rect, (0, 0, width, height)):
            return _moved(found, left, top)
        observe(Step.BACK, grey, None)

    writing = _writing(grey, observe, nested)
    if writing is None:
        return None
    if outline is not None and is_the_sheet(writing.rect, cv2.boundingRect(outline)):
        observe(Step.EDGE, writing.pixels, None)
        return None
    if step == 1:
        return writing
    left, top, width, height = (side * step for side in writing.rect)
    if max(width, height) < _ENOUGH_DETAIL * step and not nested:
        margin = round(0.45 * max(width, height)) + 3 * step
        x, y = max(0, left - margin), max(0, top - margin)
        around = pixels[y : top + height + margin, x : left + width + margin]
        if (closer := _search(around, observe, nested=True)) is not None:
            return _moved(closer, x, y)
        observe(Step.BACK, grey, None)
    rows, columns = pixels.shape[:2]
    return replace(writing, rect=(left, top, min(width, columns - left), min(height, rows - top)))


def _moved(found: Writing, right: int, down: int) -> Writing:
    left, top, width, height = found.rect
    return replace(found, rect=(left + right, top + down, width, height))


def _shrunk(pixels: Pixels) -> tuple[Pixels, int]:
    rows, columns = pixels.shape[:2]
    if rows <= _SEARCH_SIDE and columns <= _SEARCH_SIDE:
        return pixels, 1
    step = min(-(-max(rows, columns) // _SEARCH_SIDE), rows, columns)
    # Area averaging keeps a hairline as a faint stroke; nearest-neighbour would skip it.
    view: Pixels = cv2.resize(pixels, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA)
    return view, step


def _writing(grey: Pixels, observe: Observer, nested: bool) -> Writing | None:
    marks: Marks | None = marks_on_flat_paper(grey)
    if marks is None:
        marks = marks_on_uneven_paper(grey)
        if marks is None:
            return None
        observe(Step.MARKS, marks.strength, None)
        marks = erase_rules(marks, roomy=nested)
        observe(Step.RULES, marks.strength, None)
    else:
        observe(Step.MARKS, marks.strength, None)
    writing = find_writing(marks)
    if writing is None:
        return None
    inside = erase_box(marks, writing.rect) if writing.boxy else None
    inside = inside or (erase_ring(marks, writing.rect) if writing.ringed else None)
    inside = inside or erase_underline(marks, writing.rect)
    if inside:
        observe(Step.FRAME, inside.strength, None)
        marks, writing = inside, find_writing(inside)
    if writing is not None:
        observe(Step.WRITING, marks.strength, writing.rect)
    return writing
