"""Regions and a table's columns, as they are written on the command line and in results."""

import re
from collections.abc import Mapping

from inkdigit_engine.reading_result import Region
from inkdigit_engine.result import Box

FORM = "NAME=LEFT,TOP,WIDTH,HEIGHT"
CHECKED = "checked"
"""The column that a report adds to the results: which cells of the row a person has checked."""
# The name heads a column, where it must not start a formula, and is listed between spaces.
_NAME = r"""(?![+@'-])([^\s=",;\\]+)"""
_REGION = re.compile(_NAME + "=([^,]+),([^,]+),([^,]+),([^,]+)")


def parse_region(text: str) -> Region:
    """Raises ValueError, worded for users."""
    found = _REGION.fullmatch(text)
    if not (found and found[1].isprintable()):
        raise ValueError(f"{text!r} is not {FORM}, with one word for the name.")
    try:
        sides = [float(side) for side in found.groups()[1:]]
    except ValueError:
        raise ValueError(f"{text!r} needs four numbers: {FORM}.") from None
    return Region(found[1], *sides)


def parse_table(text: str) -> tuple[str, ...]:
    """Return the columns of `roll,,mark`. Raises ValueError, worded for users."""
    names = tuple(name.strip() for name in text.split(",")) if text else ()
    for name in filter(None, names):
        if not (re.fullmatch(_NAME, name) and name.isprintable()):
            raise ValueError(f"{name!r} can't name a column. Give one word each, between commas.")
    return names


def boxes_cell(boxes: Mapping[str, Box]) -> str:
    return " ".join(f"{name}={b.left},{b.top},{b.width},{b.height}" for name, b in boxes.items())


def parse_boxes(cell: str) -> dict[str, Box]:
    """Undo `boxes_cell`, leaving out whatever is not a box."""
    found = re.findall(r"(\S+)=(\d{1,10}),(\d{1,10}),(\d{1,10}),(\d{1,10})", cell)
    return {name: Box(*map(int, sides)) for name, *sides in found}
