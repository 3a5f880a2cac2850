"""What an output format provides."""

from abc import ABC, abstractmethod
from typing import ClassVar

from inkdigit.cli.rows import Row


class Format(ABC):
    """Writes each row as exactly one line, so a line without its newline is a torn row."""

    suffixes: ClassVar[tuple[str, ...]]
    file_encoding: ClassVar[str] = "utf-8"
    for_people: ClassVar[bool] = False
    """Whether it keeps to the console's encoding in a pipe too. Programs get UTF-8."""
    header = ""
    signature = ""
    """How every file in this format starts, or empty if it can't be read back and resumed."""

    def __init__(self, row_type: type[Row]) -> None:
        self.row_type = row_type

    @abstractmethod
    def line(self, row: Row) -> str: ...

    def parse(self, line: str) -> Row:
        """Return the row that gave `line`, or raise ValueError."""
        raise ValueError("this format can't be read back")
