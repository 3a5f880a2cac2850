"""What the report shows of one finding."""

from collections.abc import Sequence
from typing import NamedTuple

from inkdigit.cli.rows import Finding, Row


class Card(NamedTuple):
    line: int
    """The place of its row among the results."""
    row: Row
    finding: Finding
    file: Sequence[Row]
    """All the rows of its image."""
    start: int
    """The place of the first of those."""

    @property
    def page(self) -> tuple[int, int]:
        """What tells its page from every other."""
        return self.start, self.row.page or 1

    @property
    def anchor(self) -> str:
        return f"cell-{self.line}-{self.finding.column}"


def cards_of(rows: Sequence[Row], start: int) -> list[Card]:
    return [
        Card(line, row, finding, rows, start)
        for line, row in enumerate(rows, start)
        for finding in row.findings()
    ]
