"""The exit statuses, and the error for a command that can't be carried out."""

from enum import IntEnum

from inkdigit_engine.errors import InkdigitError


class Exit(IntEnum):
    SOME_ERRORS = 1
    WRONG_CALL = 2
    NO_SERVER = 3
    # What shells report for SIGINT and SIGPIPE.
    INTERRUPTED = 130
    READER_GONE = 141


class CommandError(InkdigitError):
    """The paths, the output or the report can't be used as the command asks."""
