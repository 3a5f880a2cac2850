"""Cuts a span out of its page as the straight, close-set strip that a line model reads."""

from itertools import pairwise
from typing import cast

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


class Strip(Struct, frozen=True):
    pixels: Pixels
    """Grey, dark on light."""
    columns: NDArray[np.float32]
    """For each of its columns, the column of the view that it shows."""


def strip_of(writing: Writing, span: Span, alone: bool) -> Strip:
    """A span that is `alone`, and may be incomplete, is given all that is around it."""
    whole = alone and not span.complete
    columns = _columns(span, writing.view.grey.shape[1], whole)
    middle, height = _band(span, columns)
    low, high = float(middle.min()), float(middle.max())
    if writing.cropped and high - low < 0.25 * span.size:
        # A line that is nearly straight is left as it was written.
        top = max(0, round(low - height / 2))
        bottom = min(writing.view.grey.shape[0], round(high + height / 2))
        middle, height = np.full_like(middle, (top + bottom) / 2), bottom - top
    ys = middle + np.arange(-height / 2, height / 2, dtype=np.float32)[:, None]
    xs = np.repeat(columns[None], len(ys), axis=0)

    def cut(image: MatLike, interpolation: int = cv2.INTER_NEAREST) -> MatLike:
        return cv2.remap(image, xs, ys, interpolation)

    darkness = cut(writing.darkness.sharp, cv2.INTER_LINEAR)
    if writing.ruling.upright is not None:
        darkness = cv2.subtract(darkness, cut(writing.ruling.upright))
    if not whole:
        labels = cut(writing.labels)
        own = owned(labels, joined(span.glyphs).labels)
        foreign = cv2.dilate(((labels > 0) & ~own).view(np.uint8), square(3)) > own
        darkness[foreign] = 0
    return Strip(cast(Pixels, cv2.bitwise_not(darkness)), columns)


def _columns(span: Span, width: int, whole: bool) -> NDArray[np.float32]:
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
    return np.concatenate([np.arange(start, end, dtype=np.float32) for start, end in parts])


def _band(span: Span, columns: NDArray[np.float32]) -> tuple[NDArray[np.float32], int]:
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
