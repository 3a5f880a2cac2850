"""The errors that inkdigit raises on purpose. Their messages are written for users."""

from inkdigit_engine.result import Cause, Failure


class InkdigitError(Exception):
    """Base of every error below, and of the client's and the trainer's."""


class ImageError(InkdigitError):
    """One image can't be read. Batch calls turn this into that image's result."""

    def __init__(self, cause: Cause, message: str) -> None:
        super().__init__(cause, message)
        self.failure = Failure(cause, message)

    def __str__(self) -> str:
        return self.failure.message


class UnknownModelError(InkdigitError):
    """No model has the name that was asked for."""


class ModelFileError(InkdigitError):
    """A file is not a whole, usable inkdigit model."""
