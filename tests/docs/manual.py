"""The README and the docs, taken apart."""

import re
import shlex
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


class Block(NamedTuple):
    place: str
    text: str

    @property
    def commands(self):
        """Each shell command, on one line."""
        joined = re.sub(r"\\\n", "", self.text).replace("|\n", "| ")
        # A line that starts with a space goes on with a quoted argument.
        return re.split(r"\n(?! )| && ", joined.strip())


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def blocks(*languages):
    return [
        Block(f"{page.name}:{token.map[0] + 1}", token.content)
        for page in PAGES
        for token in tokens(page)
        if token.type == "fence" and token.info in languages
    ]


def place_of(block):
    return block.place


def inkdigit_arguments(command):
    """Return the arguments that a shell command gives to `inkdigit`, or None."""
    found = re.match(r"(?:\w+=\S+ )*inkdigit ([^|]*)", command)
    return found and shlex.split(found[1], comments=True)
