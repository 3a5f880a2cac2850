"""Shares out the file descriptors, so that connections leave some for workers and models."""

import sys
from contextlib import suppress
from typing import NamedTuple

MAX_HTTP_CONNECTIONS = 4096
_WANTED = 2**16


class Connections(NamedTuple):
    grpc: int
    http: int


def most_connections() -> Connections:
    """First raises this process's limit, which starts at 1,024 on Linux and 256 on macOS."""
    limit = _WANTED
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < _WANTED:
            with suppress(ValueError, OSError):
                raised = hard if 0 <= hard < _WANTED else _WANTED
                resource.setrlimit(resource.RLIMIT_NOFILE, (raised, hard))
                soft = raised
            limit = soft
    return Connections(limit // 2, min(limit // 4, MAX_HTTP_CONNECTIONS))
