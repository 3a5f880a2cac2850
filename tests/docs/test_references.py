"""Whatever the docs name exists."""

import importlib.util
import re
from urllib.parse import urlsplit

import click
import pytest

from inkdigit.cli import main
from tests.docs.manual import PAGES, ROOT, blocks, inkdigit_arguments, tokens

CALLS = [
    arguments
    for block in blocks("sh", "")
    for arguments in map(inkdigit_arguments, block.commands)
    if arguments
]
ALL_TEXT = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)


def links(page):
    inline = [child for token in tokens(page) for child in token.children or ()]
    targets = [each.attrs.get("href") or each.attrs.get("src") for each in inline]
    return [url for url in map(urlsplit, filter(None, targets)) if not url.scheme]


def anchors(page):
    """Return the headings as GitHub names them."""
    parts = tokens(page)
    titles = [parts[at + 1].content for at, part in enumerate(parts) if part.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for url in links(page):
        target = page.parent / url.path if url.path else page
        assert target.exists(), url.geturl()
        assert not url.fragment or url.fragment in anchors(target), url.geturl()


def test_every_page_and_picture_is_linked():
    linked = {(page.parent / url.path).resolve() for page in PAGES for url in links(page)}
    assert {*PAGES[1:], *(ROOT / "docs").rglob("*.png")} - linked == set()


def test_source_files_that_are_named_exist():
    folders = "benchmarks|client|deploy|engine|examples|proto|server|tests|training"
    named = set(re.findall(rf"`((?:{folders})/[a-z0-9_./-]+)`", ALL_TEXT))
    assert named
    assert [path for path in named if not (ROOT / path).exists()] == []


def test_benchmarks_that_are_named_exist():
    named = set(re.findall(r"python -m (benchmarks\.[a-z_.]+)", ALL_TEXT))
    assert named
    assert [module for module in named if not importlib.util.find_spec(module)] == []


@pytest.mark.parametrize("arguments", CALLS, ids=" ".join)
def test_command_line_parses(arguments, monkeypatch):
    # The files are the reader's own.
    monkeypatch.setattr(click.Path, "convert", lambda self, value, *_: value)
    command, rest = main, list(arguments)
    while isinstance(command, click.Group):
        _, command, rest = command.resolve_command(click.Context(command), rest)
    assert command.make_context(arguments[0], rest).args == []
