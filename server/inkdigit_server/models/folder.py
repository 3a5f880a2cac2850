"""Notices which files of the model folder have changed, once they have stopped changing."""

import logging
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from inkdigit_engine.model_names import model_files

log = logging.getLogger(__name__)


class _Mark(NamedTuple):
    """Of the file that a link leads to, so that Kubernetes' swap of a link is a change."""

    path: Path
    inode: int
    size: int
    modified: int
    changed: int


class Folder:
    """It polls, because network volumes and containers' shared folders send no events."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._reported: dict[str, _Mark] = {}
        self._readable = True
        self._seen: dict[str, _Mark] = {}
        self._seen = self._look()

    def changes(self) -> Iterator[tuple[str, Path | None]]:
        """Yield the models whose files are new, different or gone, and were so last time too.

        The wait passes over most copies in progress, and a removal that is half of a replacement.
        A change that the caller fails on is yielded again next time.
        """
        before, self._seen = self._seen, self._look()
        for name in sorted(self._seen.keys() | self._reported.keys()):
            mark = self._seen.get(name)
            if mark == before.get(name) and mark != self._reported.get(name):
                yield name, mark.path if mark else None
                if mark:
                    self._reported[name] = mark
                else:
                    del self._reported[name]

    def _look(self) -> dict[str, _Mark]:
        try:
            paths = model_files(self._path)
        except OSError as error:
            if self._readable:
                log.warning("%s: %s. Keeping the models as they were.", self._path, error.strerror)
            self._readable = False
            return self._seen
        self._readable = True
        marks = {}
        for name, path in paths.items():
            with suppress(OSError):
                found = path.stat()
                # Reading a pipe would never end.
                if stat.S_ISREG(found.st_mode):
                    times = found.st_mtime_ns, found.st_ctime_ns
                    marks[name] = _Mark(path, found.st_ino, found.st_size, *times)
        return marks
