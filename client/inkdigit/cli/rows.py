"""What the outputs, the summary and the report need of a command's answers."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, ClassVar, NamedTuple, Protocol, TypeAlias

from inkdigit_engine.records import DigitRecord
from inkdigit_engine.result import Box, Status

DOUBTFUL = (Status.UNSURE, Status.REJECTED)
# Writing that is no number, such as a heading, does not make a page of numbers doubtful.
_PRECEDENCE = (Status.ERROR, Status.UNSURE, Status.SURE, Status.REJECTED, Status.BLANK)


class Finding(NamedTuple):
    """One cell that a person may check: a digit, a number, or what a region holds."""

    column: str
    ascii_column: str
    """Where the same is given in ASCII digits, or empty."""
    status: Status
    text: str | None
    ascii: str | None
    confidence: float | None
    box: Box | None

    def legible(self) -> str:
        """Return the text, and its value where its script may not be shown."""
        if self.ascii in (None, self.text):
            return self.text or ""
        return f"{self.text} ({self.ascii})"


class Record(Protocol):
    """A msgspec Struct of all that is known about one file: a line of JSON Lines."""

    path: str
    error: str | None


class Row(Protocol):
    """A msgspec Struct whose fields are the columns of CSV, with `path` first."""

    path: str
    status: Status
    confidence: float | None
    error: str | None
    model: str
    model_version: str

    @property
    def page(self) -> int | None: ...

    @property
    def row(self) -> int | None:
        """The line of writing on the page."""

    @property
    def rotation(self) -> int | None: ...

    @property
    def file_rows(self) -> int:
        """How many rows its file has, which shows whether they were all written."""

    @property
    def settings(self) -> str | None:
        """The options, other than the model, that decided the answer."""

    def findings(self) -> Sequence[Finding]: ...


class Shape(NamedTuple):
    """How one command's answers are laid out."""

    record_type: type[Any]
    row_type: type[Any]
    rows: Callable[[Any], Sequence[Row]]
    """Gives a record's rows, and always at least one."""
    noun: str
    """What a finding is called."""
    quantities: frozenset[str] = frozenset()
    """The columns of text that people will want to add up."""

    @property
    def columns(self) -> tuple[str, ...]:
        columns: tuple[str, ...] = self.row_type.__struct_encode_fields__
        return columns


Reader: TypeAlias = Callable[[Iterable[str]], Iterator[Record]]
"""Gives one record for each path, in order. The caller fills in its `path`."""


class DigitRow(DigitRecord, gc=False):
    page: ClassVar[int] = 1
    row: ClassVar[int] = 1
    rotation: ClassVar[int] = 0
    file_rows: ClassVar[int] = 1
    settings: ClassVar[None] = None

    def answer(self) -> str:
        return self.findings()[0].legible()

    def findings(self) -> Sequence[Finding]:
        value = None if self.value is None else str(self.value)
        box = box_of(self.left, self.top, self.width, self.height)
        return (Finding("label", "value", self.status, self.label, value, self.confidence, box),)


DIGITS = Shape(DigitRow, DigitRow, lambda row: (row,), "image")


def status_of(rows: Sequence[Row]) -> Status:
    """Return the status of a file, or of a line of writing, from those of its rows."""
    if len(rows) == 1:
        return rows[0].status
    return min((row.status for row in rows), key=_PRECEDENCE.index)


def box_of(left: int | None, top: int | None, width: int | None, height: int | None) -> Box | None:
    if left is None or top is None or width is None or height is None:
        return None
    return Box(left, top, width, height)


def percent(confidence: float | None) -> str:
    """Return the confidence for people. It stops at 99.9%, since no answer is certain."""
    return "" if confidence is None else f"{min(confidence, 0.999):.1%}"
