"""The HTML of each card and of each page with its boxes. Every image is decoded once."""

import html
from collections import defaultdict
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

from inkdigit.cli.report.cards import Card, cards_of
from inkdigit.cli.report.picture import (
    Sheet,
    digit_picture,
    number_picture,
    outline,
    page_picture,
    sheets_of,
)
from inkdigit.cli.rows import DIGITS, Shape, percent
from inkdigit_engine.result import Box
from inkdigit_engine.shell.escaping import escape
from inkdigit_engine.shell.progress import tracked

MOST_PAGES = 100
"""A page takes about 100 kB."""
# Decoding lets go of the GIL. More threads would only hold more photos in memory at once.
_THREADS = 4


class Figures(NamedTuple):
    cards: dict[str, str]
    """By anchor."""
    pages: list[str]
    pages_left_out: int


def figures_of(cards: Sequence[Card], shape: Shape) -> Figures:
    """The first of `cards` decide which pages are drawn."""
    by_file: defaultdict[int, list[Card]] = defaultdict(list)
    for card in cards:
        by_file[card.start].append(card)
    # A card is picture enough for an image that holds just one number.
    pages = list(
        dict.fromkeys(
            card.page
            for card in cards
            if card.finding.box and (len(card.file) > 1 or shape.noun == "field")
        )
    )
    figures = Figures({}, [], len(pages[MOST_PAGES:]))
    files = [by_file[start] for start in sorted(by_file)]
    with ThreadPoolExecutor(_THREADS) as pool:
        drawn = pool.map(partial(_draw_file, shape, set(pages[:MOST_PAGES])), files)
        with tracked(drawn, "Drawing the report", len(files)) as each:
            for some in each:
                figures.cards.update(some.cards)
                figures.pages.extend(some.pages)
    return figures


def text(words: str) -> str:
    return html.escape(escape(words))


def _draw_file(shape: Shape, drawn: Collection[tuple[int, int]], cards: list[Card]) -> Figures:
    by_page: defaultdict[int, list[Card]] = defaultdict(list)
    for card in cards:
        # The file of an error may be one that crashes its decoder.
        if not card.row.error:
            by_page[card.page[1]].append(card)
    rotations = {number: own[0].row.rotation or 0 for number, own in by_page.items()}
    picture_of = digit_picture if shape is DIGITS else number_picture
    pictures: dict[str, str] = {}
    pages = []
    for number, sheet in sheets_of(cards[0].row.path, rotations):
        own = by_page[number]
        pictures |= {card.anchor: picture_of(sheet, card.finding.box) for card in own}
        if own[0].page in drawn:
            pages.append(_page(sheet, own, bool(shape.quantities)))
    return Figures({c.anchor: _card(c, pictures.get(c.anchor), shape) for c in cards}, pages, 0)


def _card(card: Card, picture: str | None, shape: Shape) -> str:
    row, finding = card.row, card.finding
    name = _name(card)
    if len(card.file) > 1 and row.row:
        name += f", row {row.row}"
    if shape.noun == "field" and not row.error:
        name += f": {finding.column}"
    if row.error:
        body = f"<p>{text(row.error)}</p>"
    else:
        body = (
            f'<div class="picture">{picture or "The file has moved or changed."}</div>'
            f'<p class="answer"><input id="{text(card.anchor)}" value="{text(finding.text or "")}" '
            f'aria-label="{text(name)}" data-line="{card.line}" data-status="{finding.status}" '
            f'data-column="{text(finding.column)}" data-ascii="{text(finding.ascii_column)}" '
            'autocomplete="off" autocapitalize="off" spellcheck="false" enterkeyhint="next">'
            f"<span>{percent(finding.confidence)}</span></p>"
        )
    return f"<figure>{body}<figcaption>{text(name)}</figcaption></figure>\n"


def _page(sheet: Sheet, shown: list[Card], tabular: bool) -> str:
    first, anchors = shown[0], {card.anchor for card in shown}
    marks = []
    for card in cards_of(first.file, first.start):
        if card.page == first.page and (box := card.finding.box):
            link = f' href="#{text(card.anchor)}"' if card.anchor in anchors else ""
            marks.append(
                f'<a{link} class="{card.finding.status}" tabindex="-1">{outline(box)}'
                f"<text {_placing(box, sheet, tabular)}>{text(card.finding.text or '')}</text></a>"
            )
    picture = page_picture(sheet, "".join(marks))
    return f'<div class="sheet"><h3>{text(_name(first))}</h3>{picture}</div>\n'


def _placing(box: Box, sheet: Sheet, tabular: bool) -> str:
    """Return where an answer is written. Above a table's cell, it would label the wrong one."""
    if tabular:
        size, right = 0.35 * box.height, box.left + box.width - 0.1 * box.height
        place = f'x="{right:.0f}" y="{box.top + 1.1 * size:.0f}" text-anchor="end"'
    else:
        size = max(sheet.frame.width / 60, min(0.5 * box.height, sheet.frame.width / 30))
        place = f'x="{box.left}" y="{max(box.top - 0.45 * size, size):.0f}"'
    return f'{place} font-size="{size:.0f}"'


def _name(card: Card) -> str:
    paged = card.file[0].page != card.file[-1].page
    return f"{card.row.path}, page {card.row.page}" if paged else card.row.path
