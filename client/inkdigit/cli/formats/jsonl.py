"""JSON Lines: an object for each row, with every file name exactly as it is."""

import json
from contextlib import suppress

import msgspec

from inkdigit.cli.formats.base import Format
from inkdigit.cli.rows import Row


class JsonLines(Format):
    suffixes = (".jsonl", ".ndjson")
    signature = '{"path":'

    def line(self, row: Row) -> str:
        with suppress(UnicodeEncodeError):
            if (text := msgspec.json.encode(row).decode()).isprintable():
                return text + "\n"
        # msgspec is far quicker, but it refuses names that are not UTF-8 and leaves C1 controls.
        return json.dumps(msgspec.to_builtins(row), separators=(",", ":")) + "\n"

    def parse(self, line: str) -> Row:
        return msgspec.convert(json.loads(line), self.row_type)
