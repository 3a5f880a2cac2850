"""What an output format provides."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Sequence
from pathlib import Path
from typing import ClassVar

from inkdigit.cli.rows import Record, Row, Shape


class Format(ABC):
    """Writes whole lines, so a line without its newline was torn."""

    suffixes: ClassVar[tuple[str, ...]]
    file_encoding: ClassVar[str] = "utf-8"
    for_people: ClassVar[bool] = False
    """Whether it keeps to the console's encoding in a pipe too. Programs get UTF-8."""
    streams: ClassVar[bool] = True
    """If not, the lines go to a working file, from which `finish` makes the output."""
    header = ""
    signature = ""
    """How every file in this format starts, or empty if it can't be read back and resumed."""

    def __init__(self, shape: Shape) -> None:
        self.shape = shape

    @abstractmethod
    def lines(self, record: Record, rows: Sequence[Row]) -> str:
        """Return the text for one image."""

    def parse(self, line: str) -> Sequence[Row]:
        """Return the rows that `line` holds, or raise ValueError."""
        raise ValueError("this format can't be read back")

    def working_file(self, output: Path) -> Path:
        return output if self.streams else output.with_name(f"{output.name}.partial.csv")

    def old_lines(self, output: Path) -> Generator[str, None, None]:
        with self.working_file(output).open(encoding="utf-8-sig", errors="surrogateescape") as file:
            yield from file

    def finish(self, output: Path) -> None:  # noqa: B027 (most formats have nothing left to do)
        """Called when the run ends or is interrupted, once the working file is closed."""
