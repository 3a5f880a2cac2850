"""A row of output: one file and what was read in it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Protocol, Self, TypeAlias

from msgspec import Struct

from inkdigit_engine.result import Box, Cause, Result, Status


class Row(Protocol):
    """What the outputs, the summary and the report need of a command's row.

    It is a msgspec Struct whose fields are the columns, with `path` first.
    """

    path: str
    status: Status
    confidence: float | None
    error: str | None
    model: str
    model_version: str

    def answer(self) -> str:
        """Return what was read, as a person should see it."""

    def boxes(self) -> Sequence[Box]: ...


Reader: TypeAlias = Callable[[Iterable[str]], Iterator[Row]]
"""Gives one row for each path, in order. The caller fills in the row's `path`."""


class DigitRow(Struct, gc=False):
    path: str
    status: Status
    label: str | None
    value: int | None
    confidence: float | None
    error: str | None
    cause: Cause | None
    left: int | None
    top: int | None
    width: int | None
    height: int | None
    model: str
    model_version: str

    @classmethod
    def of(cls, result: Result) -> Self:
        box, error, confidence = result.box, result.error, result.confidence
        return cls(
            path="",
            status=result.status,
            label=result.label,
            value=result.value,
            confidence=None if confidence is None else round(confidence, 6),
            error=error.message if error else None,
            cause=error.cause if error else None,
            left=box.left if box else None,
            top=box.top if box else None,
            width=box.width if box else None,
            height=box.height if box else None,
            model=result.model,
            model_version=result.model_version,
        )

    def answer(self) -> str:
        # The value is still legible where the label's script can't be shown.
        if self.value is None or self.label == str(self.value):
            return self.label or ""
        return f"{self.label} ({self.value})"

    def boxes(self) -> Sequence[Box]:
        if self.left is None or self.top is None or self.width is None or self.height is None:
            return ()
        return (Box(self.left, self.top, self.width, self.height),)


def percent(confidence: float | None) -> str:
    """Return the confidence for people. It stops at 99.9%, since no answer is certain."""
    return "" if confidence is None else f"{min(confidence, 0.999):.1%}"
