"""Cuts the characters out of a page of writing, without a model's help."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from inkdigit_engine.decode.pipeline import decode_pages
from inkdigit_engine.page import Page, Pixels
from inkdigit_engine.reading.layout import PAGE_SIDE, character_rows
from inkdigit_engine.result import Box, Failure
from inkdigit_training.datasets.dataset import content_of

# In the character's sizes: enough paper to tell a ruled line from a stroke.
_MARGIN = 0.5
# Of the tallest in the row. Wider than this is two characters that touch.
_WIDEST = 1.3
_OUTWARD = np.array([-1, -1, 1, 1])


class Cut(NamedTuple):
    box: Box
    pixels: Pixels
    """The character, with the paper around it but none of its neighbours."""


def pages_of(path: Path) -> Iterator[Page | Failure]:
    """Raises ImageError."""
    return decode_pages(content_of(path), PAGE_SIDE)


def cut_rows(page: Page, degrees: int) -> list[list[Cut]]:
    """Return the characters of each row, once the page is turned clockwise."""
    width, height = (page.width, page.height)[:: -1 if degrees % 180 else 1]
    page = Page(np.ascontiguousarray(np.rot90(page.pixels, -degrees // 90)), width, height)
    rows = character_rows(page)
    edges = np.array([_edges(box) for row in rows for box in row])
    return [[Cut(box, _crop(page, box, edges)) for box in row] for row in rows]


def miscount(cuts: Sequence[Cut], wanted: int) -> str | None:
    """Return why these can't be taken for `wanted` characters, if they can't."""
    if len(cuts) != wanted:
        return f"It should have {wanted} separate characters, and has {len(cuts)}."
    if max(cut.box.width for cut in cuts) > _WIDEST * max(cut.box.height for cut in cuts):
        return "Some of its characters seem to touch."
    return None


def _edges(box: Box) -> tuple[int, int, int, int]:
    return box.left, box.top, box.left + box.width, box.top + box.height


def _crop(page: Page, box: Box, everyone: np.ndarray) -> Pixels:
    """A tighter crop won't do: a stroke that runs from edge to edge passes for a ruled line."""
    scale = page.pixels.shape[1] / page.width
    own, others = np.array(_edges(box)) * scale, everyone * scale
    margin = _MARGIN * max(box.width, box.height) * scale
    left, top, right, bottom = (own + margin * _OUTWARD).round().astype(int)
    seen = page.pixels[max(0, top) : bottom + 1, max(0, left) : right + 1]
    paper = np.median(seen, axis=(0, 1))
    crop = np.empty((bottom + 1 - top, right + 1 - left, *seen.shape[2:]), np.uint8)
    crop[:] = paper
    crop[max(0, -top) :, max(0, -left) :][: seen.shape[0], : seen.shape[1]] = seen
    whole = crop.copy()

    def area(edges: np.ndarray, fringe: float) -> tuple[slice, slice]:
        corners = (edges + fringe * _OUTWARD - (left, top) * 2).round().clip(0).astype(int)
        return slice(corners[1], corners[3]), slice(corners[0], corners[2])

    near = ((np.roll(others, 2, axis=1) - own) * _OUTWARD).max(axis=1) < margin * 1.2
    for edges in others[near]:
        crop[area(edges, 0.2 * margin)] = paper
    crop[area(own, 0.1 * margin)] = whole[area(own, 0.1 * margin)]
    return crop
