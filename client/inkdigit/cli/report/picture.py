"""A row's thumbnails, cut from the page that the engine read."""

import base64
import io
import os
from collections.abc import Sequence
from pathlib import Path

from PIL import Image

from inkdigit.cli.rows import Row
from inkdigit_engine.decode import decode
from inkdigit_engine.errors import ImageError
from inkdigit_engine.limits import MAX_IMAGE_BYTES
from inkdigit_engine.result import Box, Status

_SIDE = 192
_DECODED_SIDE = 1024
# Ink smaller than this share of the frame also gets a close-up.
_SMALL = 1 / 4


def picture_of(row: Row) -> str:
    """Return HTML for the whole image with its ink boxed, or nothing if it can't be shown."""
    if row.status == Status.ERROR or not os.path.isfile(row.path):
        return ""
    try:
        with Path(row.path).open("rb") as file:
            page = decode(file.read(MAX_IMAGE_BYTES + 1), _DECODED_SIDE)
    except (OSError, ImageError):
        return ""
    image = Image.fromarray(page.pixels)
    frame, boxes = Box(0, 0, page.width, page.height), row.boxes()
    whole = _view(image, frame, boxes, "The image")
    if len(boxes) != 1 or _side(boxes[0]) >= _SMALL * _side(frame):
        return whole
    around = _around(boxes[0], frame)
    scale = image.width / page.width
    corners = (around.left, around.top, around.left + around.width, around.top + around.height)
    left, top, right, bottom = (round(edge * scale) for edge in corners)
    close_up = image.crop((left, top, max(right, left + 1), max(bottom, top + 1)))
    return whole + _view(close_up, around, boxes, "The ink, enlarged")


def _side(box: Box) -> int:
    return max(box.width, box.height)


def _around(box: Box, frame: Box) -> Box:
    """Return a square with room around `box`, moved and cut to lie inside `frame`."""
    width, height = (min(2 * _side(box), limit) for limit in (frame.width, frame.height))
    left = min(max(box.left + (box.width - width) // 2, 0), frame.width - width)
    top = min(max(box.top + (box.height - height) // 2, 0), frame.height - height)
    return Box(left, top, width, height)


def _view(image: Image.Image, region: Box, boxes: Sequence[Box], alt: str) -> str:
    thumbnail = image.copy()
    thumbnail.thumbnail((_SIDE, _SIDE))
    encoded = io.BytesIO()
    thumbnail.save(encoded, "JPEG", quality=80, optimize=True)
    outlines = "".join(
        f'<rect x="{box.left}" y="{box.top}" width="{box.width}" height="{box.height}"/>'
        for box in boxes
    )
    return (
        f'<div class="view"><img alt="{alt}" loading="lazy" '
        f'src="data:image/jpeg;base64,{base64.b64encode(encoded.getvalue()).decode()}">'
        f'<svg viewBox="{region.left} {region.top} {region.width} {region.height}" '
        f'aria-hidden="true">{outlines}</svg></div>'
    )
