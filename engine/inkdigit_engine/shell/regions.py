"""A region as it is written on the command line and in results: `NAME=LEFT,TOP,WIDTH,HEIGHT`."""

import re

from inkdigit_engine.reading_result import Region

FORM = "NAME=LEFT,TOP,WIDTH,HEIGHT"
# The name heads a column, where it must not start a formula, and is listed between spaces.
_REGION = re.compile(r"""(?![+@'-])([^\s=",;\\]+)=([^,]+),([^,]+),([^,]+),([^,]+)""")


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
