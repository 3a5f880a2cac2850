"""The output formats. To add one, write a module like these and list it here."""

from pathlib import Path

from inkdigit.cli.exits import CommandError
from inkdigit.cli.formats.base import Format
from inkdigit.cli.formats.csv import Csv
from inkdigit.cli.formats.jsonl import JsonLines
from inkdigit.cli.formats.table import Table
from inkdigit.cli.formats.xlsx import Xlsx

FORMATS: dict[str, type[Format]] = {"table": Table, "csv": Csv, "jsonl": JsonLines, "xlsx": Xlsx}
PARQUET = "parquet"
"""Not lines, so it is a destination of its own."""


def choose_format(name: str | None, output: Path | None) -> type[Format]:
    """Return the format of that name, or else the one that the output's suffix stands for."""
    if name or not output:
        return FORMATS[name or "table"]
    by_suffix = {suffix: format for format in FORMATS.values() for suffix in format.suffixes}
    if output.suffix.lower() not in by_suffix:
        raise CommandError(
            f"{output}: its name does not say which format to write. "
            f"End it in one of {', '.join(by_suffix)}, .{PARQUET}, or give --format."
        )
    return by_suffix[output.suffix.lower()]
