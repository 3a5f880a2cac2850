"""Errors of a call that only the client raises. An error of one image is a result instead."""

from inkdigit_engine.errors import InkdigitError

CLOSED = "The client is closed. Take the results inside its `with` block."


class UsageError(InkdigitError, ValueError):
    """An argument makes no sense, or the client is closed."""


class ServerError(InkdigitError):
    """The server failed the call."""


class ServerUnavailableError(ServerError):
    """The server can't be reached, or stayed busy for as long as the client retries."""


class DeadlineError(ServerError, TimeoutError):
    """A request was not answered within the client's `timeout`."""


class AccessError(ServerError):
    """The server needs a token, or refused the one that it was given."""


class ModelVersionError(InkdigitError):
    """The version of the model that the call insists on is not on offer."""
