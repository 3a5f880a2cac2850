"""Keeps two runs from writing one file."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from inkdigit.cli.exits import CommandError


@contextmanager
def locked(path: Path | None) -> Iterator[None]:
    """The system lets go of the lock however the run ends, so none is ever stale."""
    with ExitStack() as held:
        if path and (os.path.isfile(path) or os.path.isdir(path) or not os.path.exists(path)):
            import portalocker

            # Beside the file, since resuming puts another file in its place.
            real = Path(os.path.realpath(path))
            lock = portalocker.TemporaryFileLock(real.with_name(f".{real.name}.lock"))
            # A folder that can't hold a lock may still hold the output. If not, writing says why.
            with suppress(OSError, portalocker.LockException):
                try:
                    held.enter_context(lock)
                except portalocker.AlreadyLocked:
                    raise CommandError(
                        f"Another run is writing {path}. Wait for it, or choose another file."
                    ) from None
        yield
