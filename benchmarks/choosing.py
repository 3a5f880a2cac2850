"""Lets an option pick some of a benchmark's parts."""

from collections.abc import Sequence
from fnmatch import filter as matching

import click


def chosen(patterns: str, names: Sequence[str]) -> list[str]:
    """Return the names that match any of the comma-separated patterns, in their own order."""
    found = set()
    for pattern in patterns.split(","):
        if not (matches := matching(names, pattern)):
            raise click.UsageError(f"{pattern!r} matches none of {', '.join(names)}.")
        found.update(matches)
    return [name for name in names if name in found]
