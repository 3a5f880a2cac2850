"""The keyword arguments of `Client.read`."""

from collections.abc import Iterable, Sequence
from typing import TypedDict

import msgspec

from inkdigit.errors import UsageError
from inkdigit_engine.reading_result import ReadOptions, Region
from inkdigit_engine.work.questions import Read


class ReadSettings(TypedDict, total=False):
    digits: int | tuple[int, int] | None
    """How many digits each number has, or the least and the most."""
    regions: Iterable[Region]
    """Boxes to read on every page, in place of the whole of it."""
    rotate: int | None
    """Degrees clockwise that turn every page upright. By default it is worked out."""
    table: Sequence[str]
    """A name for each column of every page's ruled table, or "" to leave that column out."""


def read_question(settings: ReadSettings) -> Read:
    if unknown := settings.keys() - ReadSettings.__optional_keys__:
        raise TypeError(f"read() got an unexpected keyword argument {min(unknown)!r}")
    digits = settings.get("digits")
    fields = {
        "digits": (digits, digits) if isinstance(digits, int) else digits,
        "regions": tuple(settings.get("regions", ())),
        "rotate": settings.get("rotate"),
        "table": settings.get("table", ()),
    }
    try:
        # Checked as a worker will check it, or a wrong type would look like a crash there.
        return Read(msgspec.convert(msgspec.to_builtins(fields, enc_hook=float), ReadOptions))
    except (ValueError, TypeError) as error:
        raise UsageError(str(error)) from None
