"""What the engine says about the numbers on an image, and how it can be asked."""

from typing import TypeAlias

from msgspec import Struct

from inkdigit_engine.result import Box, Failure, Status

Digits: TypeAlias = tuple[int, int]
"""The least and the most digits in a number. Points and other signs are not counted."""

ROTATIONS = (0, 90, 180, 270)
MAX_DIGITS = 64
MAX_REGIONS = 1000
MAX_COLUMNS = 100


class Region(Struct, frozen=True):
    """A named box to read on every upright page: in pixels or, if no side is over 1, in shares."""

    name: str
    left: float
    top: float
    width: float
    height: float

    def __post_init__(self) -> None:
        if not self.name:
            raise ValueError("A region needs a name.")
        corner = all(0 <= side < 2**31 for side in (self.left, self.top))
        if not (corner and all(0 < side < 2**31 for side in (self.width, self.height))):
            raise ValueError(
                f"Region {self.name!r} needs a left and a top of 0 or more, "
                "and a width and a height above 0."
            )


class ReadOptions(Struct, frozen=True):
    """Raises ValueError, worded for users, for options that make no sense."""

    digits: Digits | None = None
    """Each number is read as the likeliest text of this length; a forced fit is `unsure`."""
    regions: tuple[Region, ...] = ()
    """If there are any, nothing else is read, and pages are turned only by `rotate`."""
    rotate: int | None = None
    """Degrees clockwise that turn every page upright. None works it out for each page."""
    table: tuple[str, ...] = ()
    """A name for each column of the page's ruled table, or "" to leave that column out."""

    def __post_init__(self) -> None:
        if self.digits is not None and not 1 <= self.digits[0] <= self.digits[1] <= MAX_DIGITS:
            raise ValueError(f"The digits must be from 1 to {MAX_DIGITS}, with the least first.")
        if self.rotate is not None and self.rotate not in ROTATIONS:
            raise ValueError(f"A page can't be turned by {self.rotate}. Give 0, 90, 180 or 270.")
        if len(self.regions) > MAX_REGIONS:
            raise ValueError(f"There are over {MAX_REGIONS:,} regions. Read them in parts.")
        if len({region.name for region in self.regions}) < len(self.regions):
            raise ValueError("Two regions have the same name. Give each its own.")
        if self.table:
            self._check_table()

    def _check_table(self) -> None:
        names = list(filter(None, self.table))
        if self.regions:
            raise ValueError("Give either a table's columns or regions, and not both.")
        if not names or len(self.table) > MAX_COLUMNS:
            raise ValueError(f"A table needs a named column, and may have up to {MAX_COLUMNS}.")
        if len(set(names)) < len(names):
            raise ValueError("Two columns have the same name. Give each its own.")


class Character(Struct, frozen=True, gc=False):
    text: str
    confidence: float
    box: Box


class Number(Struct, frozen=True, gc=False):
    """Digits and the signs among them, as written. A `?` stands for writing that is neither."""

    status: Status
    """`sure` or `unsure`; or `rejected`, for writing that is no number, whose text is empty."""
    confidence: float
    text: str
    ascii: str
    """The text with its digits in ASCII."""
    box: Box
    characters: tuple[Character, ...] = ()


class Row(Struct, frozen=True, gc=False):
    """The writing on one line, from the left."""

    status: Status
    confidence: float | None
    text: str
    """The numbers, joined by spaces."""
    ascii: str
    box: Box
    numbers: tuple[Number, ...]
    region: str = ""
    """The name of the region that the row is in, if regions were asked for."""


class Field(Struct, frozen=True, gc=False):
    """What a region, or a cell of a table, holds on one page. Its rows are among the page's."""

    name: str
    status: Status
    confidence: float | None
    text: str
    ascii: str
    box: Box
    row: int = 0
    """A cell's row of the table, counted from 1 with the headings. It is 0 for a region."""


class PageReading(Struct, frozen=True, gc=False):
    """One page. Its size and all its boxes refer to it as turned by `rotation`."""

    status: Status
    confidence: float | None = None
    text: str = ""
    """The rows that hold numbers, joined by newlines."""
    ascii: str = ""
    width: int = 0
    height: int = 0
    rotation: int = 0
    """Degrees clockwise that the page was turned by, after its EXIF orientation."""
    rows: tuple[Row, ...] = ()
    fields: tuple[Field, ...] = ()
    """One for each region, in the order asked, or for each cell of the table, row by row."""
    error: Failure | None = None


class Reading(Struct, frozen=True, gc=False):
    """The answer for one file.

    At each level, the status is `sure` if all its numbers are, `unsure` if one is not, `rejected`
    if there is writing but no number, and `blank` if there is no writing. The confidence is that
    of the least confident number. A file with a bad page is an `error` that names the page, and
    still has the text of the others.
    """

    status: Status
    confidence: float | None = None
    text: str = ""
    """The rows of all the pages, joined by newlines."""
    ascii: str = ""
    pages: tuple[PageReading, ...] = ()
    model: str = ""
    model_version: str = ""
    error: Failure | None = None
    id: str = ""
