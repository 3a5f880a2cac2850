"""The report's pictures, cut from the pages that the engine read."""

import base64
import io
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from inkdigit_engine.decode.pipeline import decode_pages
from inkdigit_engine.errors import ImageError
from inkdigit_engine.limits import MAX_IMAGE_BYTES
from inkdigit_engine.page import Page
from inkdigit_engine.result import Box

_DIGIT_SIZE = (192, 192)
_NUMBER_SIZE = (480, 160)
_PAGE_SIZE = (1200, 1600)
_DECODED_SIDE = 1600
# Ink smaller than this share of the frame also gets a close-up.
_SMALL = 1 / 4


class Sheet(NamedTuple):
    """A page, turned as it was for reading."""

    image: Image.Image
    frame: Box
    """At full size, which is what boxes refer to."""


def sheets_of(path: str, rotations: Mapping[int, int]) -> Iterator[tuple[int, Sheet]]:
    """Yield each page that `rotations` numbers, unless it can't be shown any more."""
    if not (rotations and os.path.isfile(path)):
        return
    with suppress(OSError, ImageError):
        with Path(path).open("rb") as file:
            pages = decode_pages(file.read(MAX_IMAGE_BYTES + 1), _DECODED_SIDE)
        for number, page in enumerate(islice(pages, max(rotations)), 1):
            if number in rotations and isinstance(page, Page):
                degrees = rotations[number]
                size = (page.width, page.height)[:: -1 if degrees % 180 else 1]
                image = Image.fromarray(page.pixels).rotate(-degrees, expand=True)
                yield number, Sheet(image, Box(0, 0, *size))


def digit_picture(sheet: Sheet, box: Box | None) -> str:
    """Return HTML for the whole image with its ink boxed."""
    marks = outline(box) if box else ""
    whole = _view(sheet, sheet.frame, _DIGIT_SIZE, marks, "The image")
    if not box or _side(box) >= _SMALL * _side(sheet.frame):
        return whole
    around = _around(box, 2 * _side(box), 2 * _side(box), sheet.frame)
    return whole + _view(sheet, around, _DIGIT_SIZE, marks, "The ink, enlarged")


def number_picture(sheet: Sheet, box: Box | None) -> str:
    """Return HTML for a number, with enough around it to show a digit that was missed."""
    if not box:
        return _view(sheet, sheet.frame, _NUMBER_SIZE, "", "The page")
    around = _around(box, box.width + 2 * box.height, round(1.5 * box.height), sheet.frame)
    return _view(sheet, around, _NUMBER_SIZE, outline(box), "The writing")


def page_picture(sheet: Sheet, marks: str) -> str:
    return _view(sheet, sheet.frame, _PAGE_SIZE, marks, "The page", quality=60)


def outline(box: Box) -> str:
    return f'<rect x="{box.left}" y="{box.top}" width="{box.width}" height="{box.height}"/>'


def _side(box: Box) -> int:
    return max(box.width, box.height)


def _around(box: Box, width: int, height: int, frame: Box) -> Box:
    """Return a rectangle of that size around `box`, moved and cut to lie inside `frame`."""
    width, height = max(1, min(width, frame.width)), max(1, min(height, frame.height))
    left = min(max(box.left + (box.width - width) // 2, 0), frame.width - width)
    top = min(max(box.top + (box.height - height) // 2, 0), frame.height - height)
    return Box(left, top, width, height)


def _view(
    sheet: Sheet, region: Box, size: tuple[int, int], marks: str, alt: str, quality: int = 80
) -> str:
    scale = sheet.image.width / sheet.frame.width
    corners = (region.left, region.top, region.left + region.width, region.top + region.height)
    left, top, right, bottom = (round(edge * scale) for edge in corners)
    thumbnail = sheet.image.crop((left, top, max(right, left + 1), max(bottom, top + 1)))
    thumbnail.thumbnail(size)
    encoded = io.BytesIO()
    thumbnail.save(encoded, "JPEG", quality=quality, optimize=True)
    return (
        f'<div class="view" style="--shape:{region.width}/{region.height}">'
        f'<img alt="{alt}" loading="lazy" '
        f'src="data:image/jpeg;base64,{base64.b64encode(encoded.getvalue()).decode()}">'
        f'<svg viewBox="{region.left} {region.top} {region.width} {region.height}" '
        f'aria-hidden="true">{marks}</svg></div>'
    )
