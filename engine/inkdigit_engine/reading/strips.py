"""Cuts a span out of its page as the straight, close-set strip that a line model reads."""

from collections.abc import Callable
from itertools import pairwise
from typing import TypeAlias, cast

import cv2
import numpy as np
from cv2.typing import MatLike
from msgspec import Struct
from numpy.typing import NDArray

from inkdigit_engine.ink.masks import square
from inkdigit_engine.page import Pixels
from inkdigit_engine.reading.layout import Span
from inkdigit_engine.reading.marks import Mark, is_character, joined
from inkdigit_engine.reading.writing import Writing, owned

# In character heights.
_WIDEST_GAP = 0.7
_MARGIN = 0.3
_BEND = 1.5
_FILL = 0.85
_LEVEL = 1.35

_Cut: TypeAlias = Callable[[MatLike, int], MatLike]
"""Takes one of the view's pictures, and an OpenCV interpolation."""


class Strip(Struct, frozen=True):
    pixels: Pixels
    """Grey, dark on light."""
    columns: NDArray[np.intp]
    """For each of its columns, the column of the view that it shows."""


def strip_of(writing: Writing, span: Span, alone: bool) -> Strip:
    """A span that is `alone`, and may be incomplete, is given all that is around it."""
    whole = alone and not span.complete
    columns = _columns(span, writing.view.grey.shape[1], whole)
    cut = _level_cut(writing, span, columns) or _bent_cut(span, columns)
    darkness = cut(writing.darkness.sharp, cv2.INTER_LINEAR)
    if writing.ruling.upright is not None:
        darkness = cv2.subtract(darkness, cut(writing.ruling.upright, cv2.INTER_NEAREST))
    if not whole:
        labels = cut(writing.labels, cv2.INTER_NEAREST)
        own = owned(labels, joined(span.glyphs).labels)
        foreign = cv2.dilate(((labels > 0) & ~own).view(np.uint8), square(3)) > own
        darkness[foreign] = 0
    return Strip(cast(Pixels, cv2.bitwise_not(darkness)), columns)


def _level_cut(writing: Writing, span: Span, columns: NDArray[np.intp]) -> _Cut | None:
    """Return a plain crop, for a cropped line that is straight enough to be left as written."""
    whole = joined(span.glyphs)
    if not writing.cropped or whole.height > _LEVEL * max(glyph.height for glyph in span.glyphs):
        return None
    margin = round(whole.height * (1 / _FILL - 1) / 2)
    rows = slice(max(0, whole.top - margin), whole.bottom + margin)
    return lambda image, _: image[rows].take(columns, axis=1)


def _bent_cut(span: Span, columns: NDArray[np.intp]) -> _Cut:
    """Return a cut that follows the row up and down."""
    middle, height = _band(span, columns)
    ys = middle + np.arange(-height / 2, height / 2, dtype=np.float32)[:, None]
    xs = np.repeat(columns[None].astype(np.float32), len(ys), axis=0)
    return lambda image, interpolation: cv2.remap(image, xs, ys, interpolation)


def _columns(span: Span, width: int, whole: bool) -> NDArray[np.intp]:
    """Return the columns to keep: the glyphs, and no more of each gap than a model has seen."""
    glyphs, size = span.glyphs, span.size
    margin = round((1.5 if whole else _MARGIN) * size)
    half = round(_WIDEST_GAP * size / 2)
    bounds = [max(0, glyphs[0].left - margin)]
    right = glyphs[0].right
    for _, after in pairwise(glyphs):
        if after.left - right > (3 if whole else 2) * half:
            bounds += [right + half, after.left - half]
        right = max(right, after.right)
    bounds.append(min(width, right + margin))
    parts = zip(bounds[::2], bounds[1::2], strict=True)
    return np.concatenate([np.arange(start, end) for start, end in parts])


def _band(span: Span, columns: NDArray[np.intp]) -> tuple[NDArray[np.float32], int]:
    """Return the middle of the writing at each column, and the height that holds all of it."""
    glyphs = span.glyphs
    anchors = [glyph for glyph in glyphs if is_character(glyph, span.size)] or glyphs
    middles = _middles(anchors, span.size)
    xs = [anchor.x for anchor in anchors]
    at_glyphs = np.interp([glyph.x for glyph in glyphs], xs, middles).tolist()
    above = max(y - glyph.top for y, glyph in zip(at_glyphs, glyphs, strict=True))
    below = max(glyph.bottom - y for y, glyph in zip(at_glyphs, glyphs, strict=True))
    middle = np.interp(columns, xs, middles) + (below - above) / 2
    return middle.astype(np.float32), round(max(above + below, 0.8 * span.size) / _FILL)


def _middles(anchors: list[Mark], size: float) -> NDArray[np.float64]:
    """Return the row's middle at each anchor: a mean of its neighbours', so that none is bent."""
    xs, ys, heights = np.array([(mark.x, mark.y, mark.height) for mark in anchors]).T
    if len(anchors) > 64:
        return np.concatenate(
            [_middles(anchors[at : at + 64], size) for at in range(0, len(anchors), 64)]
        )
    weights = np.exp(-np.square((xs[:, None] - xs) / (_BEND * size))) * heights**2
    middles: NDArray[np.float64] = weights @ ys / weights.sum(axis=1)
    return middles
