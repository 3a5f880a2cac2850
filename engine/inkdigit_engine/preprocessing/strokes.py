"""`strokes`, version 1: maps of where the writing's edges, lines and arcs lie."""

from inkdigit_engine.model_file import Input
from inkdigit_engine.page import Page, Pixels
from inkdigit_engine.preprocessing.ink import ink_tile
from inkdigit_engine.result import Box
from inkdigit_engine.strokes import Strokes, find_strokes
from inkdigit_engine.strokes.features import feature_tile

_TRACED = Input("ink", 1, width=28, height=28)


def page_strokes(page: Page) -> tuple[Strokes, Box] | None:
    """Return the strokes in the page's ink tile and where that came from, or None if blank."""
    found = ink_tile(page, _TRACED)
    if found is None or (strokes := find_strokes(found[0])) is None:
        return None
    return strokes, found[1]


def strokes_tile(page: Page, wanted: Input) -> tuple[Pixels, Box] | None:
    found = page_strokes(page)
    if found is None:
        return None
    return feature_tile(found[0], wanted.width, wanted.height), found[1]
