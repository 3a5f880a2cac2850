"""The report's HTML. It loads nothing. Links and CSS turn the pages; only checking needs script."""

import base64
import hashlib
import html
import json
from collections.abc import Iterator, Mapping, Sequence
from importlib.resources import files
from itertools import groupby
from typing import IO, TextIO

from inkdigit.cli.formats.csv import FORMULA
from inkdigit.cli.report.cards import Card
from inkdigit.cli.report.figures import MOST_PAGES, figures_of, text
from inkdigit.cli.summary import Tally, describe_counts
from inkdigit_engine.result import ModelInfo, Status
from inkdigit_engine.shell.regions import CHECKED

PAGE_SIZE = 120
_MEANINGS = {
    Status.UNSURE: "Best guesses to check, the least confident first.",
    Status.REJECTED: "There is ink, but not what this model reads.",
    Status.ERROR: "These could not be read.",
    Status.BLANK: "No ink was found.",
    Status.SURE: "The least confident come first.",
}
# A multiple of 3, so that the blocks' Base64 joins up.
_BLOCK_BYTES = 3 * 2**16


def write_page(
    file: TextIO,
    shown: Mapping[Status, Sequence[Card]],
    tally: Tally,
    model: ModelInfo,
    results: IO[bytes],
    name: str,
) -> None:
    """`results` is all the rows as gzipped CSV, which the page corrects and saves under `name`."""
    style, script = (
        files(__package__).joinpath(f"report.{kind}").read_text(encoding="utf-8")
        for kind in ("css", "js")
    )
    allowed = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    cards = [card for status in _MEANINGS for card in shown[status]]
    figures = figures_of(cards, tally.shape)
    notes = [*_omissions(shown, tally)]
    if figures.pages_left_out:
        notes.append(f"Only the {MOST_PAGES} most doubtful pages are drawn whole.")
    file.write(f"""<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; img-src data:; style-src 'unsafe-inline';
  script-src 'sha256-{allowed}'">
<title>inkdigit report</title>
<style>{style}</style>
<body class="of-{tally.shape.noun}s">
<header><h1>inkdigit report</h1><p>{text(" ".join(describe_counts(tally, model)))}</p>
{"".join(f'<p class="note">{note}</p>' for note in notes)}
<noscript><p class="note">Corrections can't be saved while JavaScript is off.</p></noscript>
</header>
<div id="bar" hidden data-settings="{html.escape(_settings(model, results, name))}">
<output id="progress"></output>
<span id="keys"><kbd>Enter</kbd> accept <kbd>↓</kbd> skip <kbd>↑</kbd> back <kbd>Esc</kbd> undo.
Type to correct; empty it if there is no answer.</span>
<button id="save" title="Ctrl+S">Save corrected results</button></div>
<div id="panes"><main>
""")
    pages = [cards[start : start + PAGE_SIZE] for start in range(0, len(cards), PAGE_SIZE)]
    firsts = {status: shown[status][0].anchor for status in _MEANINGS if shown[status]}
    for number, page in enumerate(pages, 1):
        links = _navigation(number, len(pages), list(firsts))
        groups = "".join(_groups(page, figures.cards, firsts))
        file.write(f'<section id="page-{number}">{links}{groups}{links}</section>\n')
    file.write("</main>\n")
    if figures.pages:
        file.write(f'<aside aria-label="The pages">{"".join(figures.pages)}</aside>\n')
    file.write('</div>\n<script type="text/plain" id="results">')
    results.seek(0)
    while block := results.read(_BLOCK_BYTES):
        file.write(base64.b64encode(block).decode())
    file.write(f"</script>\n<script>{script}</script>\n</html>\n")


def _settings(model: ModelInfo, results: IO[bytes], name: str) -> str:
    results.seek(0)
    digest = hashlib.sha256()
    while block := results.read(_BLOCK_BYTES):
        digest.update(block)
    digits = {
        str(int(label)): label for label in model.labels if len(label) == 1 and label.isdecimal()
    }
    return json.dumps(
        {
            "id": digest.hexdigest(),
            "file": f"{name}-checked.csv",
            "checked": CHECKED,
            "formula": FORMULA.pattern,
            # Few keyboards type another script's digits.
            "digits": {key: label for key, label in digits.items() if key not in model.labels},
        }
    )


def _omissions(shown: Mapping[Status, Sequence[Card]], tally: Tally) -> Iterator[str]:
    for status in _MEANINGS:
        if left_out := tally.findings[status] - len(shown[status]):
            yield (
                f"This report shows {len(shown[status]):,} of the {tally.findings[status]:,} "
                f"{status} {tally.shape.noun}s. The other {left_out:,} are only in the results."
            )


def _navigation(number: int, pages: int, statuses: Sequence[Status]) -> str:
    if pages == 1:
        return ""

    def link(words: str, to: int) -> str:
        return f'<a href="#page-{to}">{words}</a>' if 1 <= to <= pages else f"<a>{words}</a>"

    jumps = "".join(f'<a href="#{status}">{status}</a>' for status in statuses)
    return (
        f"<nav><span>{link('Previous', number - 1)}Page {number} of {pages}"
        f"{link('Next', number + 1)}</span><span>{jumps}</span></nav>"
    )


def _groups(
    cards: Sequence[Card], figures: Mapping[str, str], firsts: Mapping[Status, str]
) -> Iterator[str]:
    for status, group in groupby(cards, lambda card: card.finding.status):
        anchors = [card.anchor for card in group]
        target = f' id="{status}"' if anchors[0] == firsts[status] else ""
        yield f"<h2{target}>{status} <small>{_MEANINGS[status]}</small></h2>\n"
        yield f'<div class="{status}">\n{"".join(figures[anchor] for anchor in anchors)}</div>'
