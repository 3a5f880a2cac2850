"""A study's table, as Markdown that also reads well in a terminal."""

from collections.abc import Mapping, Sequence


def markdown(rows: Sequence[Mapping[str, str]]) -> str:
    """Return a table with the rows' keys as headings, leaving out columns that are all empty."""
    columns = [[name, *(row[name] for row in rows)] for name in rows[0]]
    columns = [column for column in columns if any(column[1:])]
    widths = [max(map(len, column)) for column in columns]
    heading, *body = zip(*columns, strict=True)
    lines = [heading, ["-" * width for width in widths], *body]
    return "".join(f"| {' | '.join(map(str.ljust, line, widths))} |\n" for line in lines)


def percent(share: float | None, places: int = 2) -> str:
    return "" if share is None else f"{100 * share:.{places}f}%"
