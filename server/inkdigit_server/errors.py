"""Errors of a whole request. Each face maps them to its own statuses, in one place."""

from inkdigit_engine.errors import InkdigitError

STOPPING = "The server is stopping. Try again shortly."
FAILED = "The server failed. Its log has the cause."


class UnavailableError(InkdigitError):
    """The server is busy or stopping. The same request may succeed later."""


class RequestTooLargeError(InkdigitError):
    """The request is over a limit, and will never succeed."""


class InvalidRequestError(InkdigitError):
    """The request's settings make no sense."""


class UnauthenticatedError(InkdigitError):
    """The request has no token, or a wrong one."""


class ModelVersionError(InkdigitError):
    """The request insists on a version of the model other than the one being served."""


class UnknownServiceError(InkdigitError):
    """A health check names a gRPC service that the server does not have."""


class ListenError(InkdigitError):
    """The server can't have the address that it was given."""


class SettingsError(InkdigitError):
    """The server won't start with the settings that it was given."""
