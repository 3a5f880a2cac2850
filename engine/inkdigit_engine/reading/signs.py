"""Tells signs by their size, place and slant, which a model of single characters can't see."""

import math
from statistics import median

import cv2

from inkdigit_engine.page import Pixels
from inkdigit_engine.reading.layout import Span
from inkdigit_engine.reading.marks import Mark, is_character
from inkdigit_engine.reading.writing import Writing


def sign_of(writing: Writing, span: Span, glyph: Mark) -> str | None:
    """Return the point, comma, dash or slash that a glyph's shape and place make it, if any."""
    size = span.size
    if glyph.height > 0.6 * size:
        inside = glyph is not span.glyphs[0] and glyph is not span.glyphs[-1]
        return "/" if inside and slashness(writing, span, glyph) > 1 else None
    others = [other for other in span.glyphs if other.height > max(glyph.height, 0.4 * size)]
    beside = min(others, key=glyph.gap, default=glyph)
    low = glyph.top > beside.y and glyph.width < 0.35 * size and glyph.gap(beside) < size
    if low and glyph.height > max(0.25 * size, 1.3 * glyph.width):
        return ","
    if is_character(glyph, size):
        return None
    if glyph.width > max(1.8 * glyph.height, 0.3 * size) and abs(glyph.y - beside.y) < 0.4 * size:
        return "-"
    return "." if low else None


def slashness(writing: Writing, span: Span, glyph: Mark) -> float:
    """Return over 1 for a straight stroke that is too tall or too slanted for this hand's 1."""
    if glyph.height < 0.85 * span.size or glyph.width < 0.22 * glyph.height:
        return 0
    lean, thickness = _shape(writing.ink(glyph))
    if lean < 0.15 or thickness > 0.22:
        return 0
    others = [
        other for other in span.glyphs if other is not glyph and other.height > 0.6 * span.size
    ]
    near = sorted(others, key=glyph.gap)[:4]
    if len(near) < 2:
        return 0
    taller = glyph.height / median(other.height for other in near) - 1
    steeper = lean - median(_shape(writing.ink(other))[0] for other in near)
    return taller / 0.3 + steeper / 0.6 if steeper > 0.05 else 0


def _shape(ink: Pixels) -> tuple[float, float]:
    """Return how far the ink leans to the right, and its thickness as a share of its length."""
    moments = cv2.moments(ink)
    across, down, both = moments["mu20"], moments["mu02"] + 1, moments["mu11"]
    spread = math.hypot(across - down, 2 * both)
    return -both / down, math.sqrt(max(0, across + down - spread) / (across + down + spread))
