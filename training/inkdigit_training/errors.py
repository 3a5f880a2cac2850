"""Errors of training, with messages written for users."""

from inkdigit_engine.errors import InkdigitError


class DataError(InkdigitError):
    """Training data is missing, damaged or ambiguous."""


class ExportError(InkdigitError):
    """A network can't be made into a model file that gives the same answers."""


class NetworkError(InkdigitError):
    """A network is unknown, can't be built, or does not fit its input, labels or weights."""


class CheckpointError(InkdigitError):
    """A checkpoint is damaged, or belongs to another run."""
