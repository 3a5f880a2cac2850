"""How many digits a number has, as it is written in an option: `6` or `4-6`."""

import re

from inkdigit_engine.reading_result import Digits


def parse_digits(text: str) -> Digits:
    """Raises ValueError, worded for users."""
    if not (found := re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", text)):
        raise ValueError(f"{text!r} is not a count, such as 6, or a range, such as 4-6.")
    return int(found[1]), int(found[2] or found[1])
