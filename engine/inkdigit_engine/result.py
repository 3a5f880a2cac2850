"""What the engine says about an image and about a model."""

from enum import StrEnum

from msgspec import Struct


class Status(StrEnum):
    SURE = "sure"
    UNSURE = "unsure"
    """The label is a best guess, for a person to check."""
    BLANK = "blank"
    REJECTED = "rejected"
    """There is ink, but it is not one character of this model."""
    ERROR = "error"


class Cause(StrEnum):
    UNREADABLE = "unreadable"
    UNSUPPORTED = "unsupported"
    TOO_LARGE = "too_large"


class Failure(Struct, frozen=True, gc=False):
    cause: Cause
    message: str


class Box(Struct, frozen=True, gc=False):
    """A rectangle in pixels of the upright, full-size image."""

    left: int
    top: int
    width: int
    height: int


class Candidate(Struct, frozen=True, gc=False):
    label: str
    value: int | None
    confidence: float


class Result(Struct, frozen=True, gc=False):
    """The answer for one image. Only `sure` and `unsure` carry a label and a confidence."""

    status: Status
    label: str | None = None
    value: int | None = None
    confidence: float | None = None
    runners_up: tuple[Candidate, ...] = ()
    box: Box | None = None
    model: str = ""
    model_version: str = ""
    error: Failure | None = None
    id: str = ""


class ModelInfo(Struct, frozen=True):
    name: str
    version: str
    labels: tuple[str, ...]
    calibrated: bool
    description: str = ""
    rejects: bool = False
    """Whether it can answer that ink is none of its labels."""
