"""JSON Lines: an object for each image, with every file name exactly as it is."""

import json
from collections.abc import Sequence
from contextlib import suppress

import msgspec

from inkdigit.cli.formats.base import Format
from inkdigit.cli.rows import Record, Row


class JsonLines(Format):
    suffixes = (".jsonl", ".ndjson")
    signature = '{"path":'

    def lines(self, record: Record, rows: Sequence[Row]) -> str:
        with suppress(UnicodeEncodeError):
            if (text := msgspec.json.encode(record).decode()).isprintable():
                return text + "\n"
        # msgspec is far quicker, but it refuses names that are not UTF-8 and leaves C1 controls.
        return json.dumps(msgspec.to_builtins(record), separators=(",", ":")) + "\n"

    def parse(self, line: str) -> Sequence[Row]:
        return self.shape.rows(msgspec.convert(json.loads(line), self.shape.record_type))
