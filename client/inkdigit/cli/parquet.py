"""Results as a folder of Parquet files, here or in an object store.

A Parquet file is useless until it is closed, so rows are written in parts. Each part appears
whole or not at all, and holds all the rows of its images.
"""

import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import Any, get_args

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import fs

from inkdigit.cli.destination import Write
from inkdigit.cli.exits import CommandError
from inkdigit.cli.resume import Sieve
from inkdigit.cli.rows import Record, Row, Shape
from inkdigit.stores import Store, is_url, open_store
from inkdigit_engine.shell.escaping import escape, unescape
from inkdigit_engine.shell.files import explaining, replacing
from inkdigit_engine.shell.walk import is_hidden

PART_ROWS = 100_000
_PART_SECONDS = 30
"""About the most work that `kill -9` of the command loses."""
_PART = re.compile(r"part-(\d{6,})\.parquet")


class Parquet:
    resumable = True

    def __init__(self, output: str, shape: Shape) -> None:
        here = Store(fs.LocalFileSystem(), Path(output).absolute().as_posix(), output)
        self._store = store = open_store(output) if is_url(output) else here
        self.name = store.url
        self.path = Path(store.key) if store.files.type_name == "local" else None
        self._row_type = shape.row_type
        fields = msgspec.structs.fields(shape.row_type)
        self._schema = pa.schema([(each.encode_name, _arrow_type(each.type)) for each in fields])

    def occupied(self) -> str | None:
        return self.name if self._parts() else None

    def finished_files(self, sieve: Sieve) -> Iterator[Sequence[Row]]:
        to_filter = {}
        for number in self._parts():
            kept: list[bool] = []
            for _, group in groupby(self._rows(number), attrgetter("path")):
                rows = list(group)
                kept += [keeps := sieve.keeps(rows)] * len(rows)
                if keeps:
                    yield rows
            if not all(kept):
                to_filter[number] = pa.array(kept)
        sieve.finish()
        for number, mask in to_filter.items():
            self._save(number, self._load(number).filter(mask))

    @contextmanager
    def writer(self, append: bool) -> Iterator[Write]:
        old = self._parts()
        with explaining(self.name):
            for number in () if append else old:
                self._store.files.delete_file(self._key(number))
        number = old[-1] + 1 if append and old else 0
        waiting: list[Row] = []
        due = time.monotonic() + _PART_SECONDS
        if not number:
            # Finds an output that can't be written before the work, and not after it.
            self._save(number, self._table(waiting))

        def write(_: Record, rows: Sequence[Row]) -> None:
            nonlocal number, waiting, due
            waiting += rows
            if len(waiting) >= PART_ROWS or time.monotonic() > due:
                self._save(number, self._table(waiting))
                number, waiting, due = number + 1, [], time.monotonic() + _PART_SECONDS

        try:
            yield write
        finally:
            if waiting:
                self._save(number, self._table(waiting))

    def _parts(self) -> list[int]:
        files, key, _ = self._store
        with explaining(self.name):
            if files.get_file_info(key).is_file:
                raise CommandError(f"{self.name} is a file, and Parquet goes into a folder.")
            entries = files.get_file_info(fs.FileSelector(key, allow_not_found=True))
        numbers = []
        for name in (entry.base_name for entry in entries):
            if found := _PART.fullmatch(name):
                numbers.append(int(found[1]))
            # Readers of Parquet pass over these, and would take anything else for results.
            elif not (is_hidden(name) or name.startswith("_")):
                raise CommandError(
                    f"{self.name} holds {name}, which is not ours. Give -o a folder of its own."
                )
        return sorted(numbers)

    def _key(self, number: int) -> str:
        return f"{self._store.key}/part-{number:06}.parquet"

    def _table(self, rows: Sequence[Row]) -> pa.Table:
        columns = [list(map(attrgetter(name), rows)) for name in self._row_type.__struct_fields__]
        columns[0] = list(map(escape, columns[0]))
        return pa.table(columns, schema=self._schema)

    def _save(self, number: int, table: pa.Table) -> None:
        key, content = self._key(number), pa.BufferOutputStream()
        pq.write_table(table, content, compression="zstd")
        with (
            explaining(self.name, "With --resume, the finished parts are kept."),
            # An object appears only once it is whole.
            replacing(Path(key))
            if self.path
            else self._store.files.open_output_stream(key) as file,
        ):
            file.write(content.getvalue())

    def _load(self, number: int) -> pa.Table:
        with self._store.files.open_input_file(self._key(number)) as file:
            return pq.ParquetFile(file).read()

    def _rows(self, number: int) -> list[Row]:
        try:
            table = self._load(number)
            if table.schema != self._schema:
                raise ValueError("it has other columns than this command's results")
            return [
                msgspec.convert(cells | {"path": unescape(cells["path"])}, self._row_type)
                for cells in table.to_pylist()
            ]
        except (OSError, ValueError, pa.ArrowException) as error:
            raise CommandError(
                f"{self._store.url_of(self._key(number))} can't be resumed: {error}. "
                "Check the options, or delete that file."
            ) from None


def _arrow_type(annotation: Any) -> pa.DataType:
    kind, *_ = get_args(annotation) or [annotation]
    return {int: pa.int64(), float: pa.float64()}.get(kind, pa.string())
