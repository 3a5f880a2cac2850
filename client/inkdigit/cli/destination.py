"""What a run needs of the place where its results go."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol, TypeAlias

from inkdigit.cli.resume import Sieve
from inkdigit.cli.rows import Record, Row

Write: TypeAlias = Callable[[Record, Sequence[Row]], None]


class Destination(Protocol):
    """Lines of text, or a folder of Parquet files."""

    name: str
    path: Path | None
    """None for standard output or an object store."""
    resumable: bool

    def occupied(self) -> str | None:
        """Return the name of whatever holds earlier results. Raise if the place is unusable."""

    def finished_files(self, sieve: Sieve) -> Iterator[Sequence[Row]]:
        """Yield the rows of each image whose answer stands.

        Once the last is yielded, only those are left. Until then nothing is touched.
        """

    def writer(self, append: bool) -> AbstractContextManager[Write]: ...
