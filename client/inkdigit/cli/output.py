"""The care that commands take over their files and standard output."""

import io
import sys
from pathlib import Path
from typing import TextIO

from inkdigit_engine.shell.files import explaining


def has_content(path: Path) -> bool:
    with explaining(path):
        return path.is_file() and path.stat().st_size > 0


def legible_stdout(encoding: str | None = None) -> TextIO:
    """Return standard output, set to spell out what its encoding lacks instead of failing."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace", line_buffering=True)
    return sys.stdout
