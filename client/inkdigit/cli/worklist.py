"""The files of one run. They are sorted and ticked off on disk, so memory stays flat."""

import sqlite3
import threading
from collections import deque
from collections.abc import Iterable, Iterator

from inkdigit.cli.rows import Reader, Record
from inkdigit.stores import is_url
from inkdigit_engine.shell.walk import Found, identities, natural_key

_TO_DO = "FROM found WHERE NOT skipped AND identity NOT IN done"


class Worklist:
    def __init__(self, found: Iterable[Found]) -> None:
        # An empty name gives a private database that spills to a temporary file.
        self._database = sqlite3.connect("", check_same_thread=False)
        # The client draws paths on a thread of its own, which may outlast an interrupted run.
        self._in_use = threading.Lock()
        self._local_identity = identities()
        self._database.executescript("""
            CREATE TABLE found (argument, key BLOB, path BLOB, identity BLOB, skipped, problem);
            CREATE TABLE done (identity BLOB PRIMARY KEY) WITHOUT ROWID;
        """)
        self._database.executemany(
            "INSERT INTO found VALUES (?, ?, ?, ?, ?, ?)",
            map(_row, found),
        )

    def close(self) -> None:
        with self._in_use:
            self._database.close()

    def __len__(self) -> int:
        """Return how many files are still to be read."""
        return int(self._database.execute(f"SELECT count(*) {_TO_DO}").fetchone()[0])

    def __contains__(self, path: str) -> bool:
        self._database.execute("CREATE INDEX IF NOT EXISTS by_identity ON found (identity)")
        query = "SELECT 1 FROM found WHERE identity = ?"
        return bool(self._database.execute(query, [_blob(self._identity_of(path))]).fetchone())

    def tick_off(self, path: str) -> bool:
        """Mark the file as read. Return False if it already was."""
        query = "INSERT OR IGNORE INTO done VALUES (?)"
        return self._database.execute(query, [_blob(self._identity_of(path))]).rowcount > 0

    def skipped(self) -> Iterator[str]:
        query = "SELECT path FROM found WHERE skipped ORDER BY argument, key, path"
        return (_text(path) for (path,) in self._database.execute(query))

    def records(self, read: Reader) -> Iterator[Record]:
        """Read the remaining files, in the order of the arguments and then in natural order."""
        sent: deque[tuple[str, str]] = deque()

        def paths() -> Iterator[str]:
            query = f"SELECT path, problem {_TO_DO} ORDER BY argument, key, path"
            for blob, problem in self._fetch(query):
                sent.append((path := _text(blob), problem))
                yield path

        for record in read(paths()):
            # A folder that could not be listed fails as an image too, but for the wrong reason.
            record.path, problem = sent.popleft()
            record.error = problem or record.error
            yield record

    def _identity_of(self, path: str) -> str:
        return path if is_url(path) else self._local_identity(path)

    def _fetch(self, query: str) -> Iterator[tuple[bytes, str]]:
        with self._in_use:
            cursor = self._database.execute(query)
        while True:
            with self._in_use:
                records = cursor.fetchmany(1024)
            if not records:
                return
            yield from records


def _row(found: Found) -> tuple[int | str | bytearray, ...]:
    # sqlite3 binds these three types at once, and looks for an adapter for bytes, bool or None.
    argument, path, identity, skipped, problem = found
    key = _blob(natural_key(path))
    return argument, key, _blob(path), _blob(identity), int(skipped), problem or ""


def _blob(text: str) -> bytearray:
    # SQLite's text can't hold the surrogates that stand for a name's non-UTF-8 bytes.
    return bytearray(text, "utf-8", "surrogatepass")


def _text(blob: bytes) -> str:
    return blob.decode("utf-8", "surrogatepass")
