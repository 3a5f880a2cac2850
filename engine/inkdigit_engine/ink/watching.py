"""Lets a caller see each step of ink finding, whichever preprocessing asks for it."""

from collections.abc import Callable
from enum import StrEnum
from typing import TypeAlias

from inkdigit_engine.ink.masks import Rect
from inkdigit_engine.page import Page, Pixels


class Step(StrEnum):
    GREY = "grey"
    SHEET = "sheet"
    MARKS = "marks"
    RULES = "rules"
    FRAME = "frame"
    WRITING = "writing"
    CLOSER = "closer"
    BACK = "back"
    """The sheet or the closer look held no writing, so the search returns to the wider view."""
    EDGE = "edge"
    DUST = "dust"
    INK = "ink"
    MENDED = "mended"


Observer: TypeAlias = Callable[[Step, Pixels, Rect | None], None]
"""Is given what a step made, which it must not change. Only `WRITING` has a rectangle."""


class WatchedPage(Page, frozen=True):
    observer: Observer


def unobserved(step: Step, pixels: Pixels, rect: Rect | None) -> None:
    """The observer of every other page."""


def observer_of(page: Page) -> Observer:
    return page.observer if isinstance(page, WatchedPage) else unobserved
