"""The answer for one file as a flat JSON object, for the command line and for HTTP alike."""

from typing import Self

from msgspec import Struct

from inkdigit_engine.reading_result import PageReading, Reading
from inkdigit_engine.result import Box, Cause, Failure, Result, Status


class DigitRecord(Struct, gc=False):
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
    def of(cls, result: Result, path: str = "") -> Self:
        answer = result.status, result.label, result.value, rounded(result.confidence)
        error, box = error_cells(result.error), box_cells(result.box)
        return cls(path, *answer, *error, *box, result.model, result.model_version)


class FileReading(Struct, gc=False):
    path: str
    status: Status
    confidence: float | None
    text: str
    ascii: str
    error: str | None
    cause: Cause | None
    model: str
    model_version: str
    pages: tuple[PageReading, ...]

    @classmethod
    def of(cls, reading: Reading, path: str = "") -> Self:
        answer = reading.status, rounded(reading.confidence), reading.text, reading.ascii
        model = reading.model, reading.model_version
        return cls(path, *answer, *error_cells(reading.error), *model, reading.pages)


def rounded(confidence: float | None) -> float | None:
    return None if confidence is None else round(confidence, 6)


def error_cells(error: Failure | None) -> tuple[str | None, Cause | None]:
    return (error.message, error.cause) if error else (None, None)


def box_cells(box: Box | None) -> tuple[int | None, int | None, int | None, int | None]:
    return (box.left, box.top, box.width, box.height) if box else (None, None, None, None)
