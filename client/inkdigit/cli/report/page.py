"""The report's HTML. It has no script and loads nothing: links and CSS turn the pages."""

import html
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from itertools import groupby, starmap
from typing import TextIO

from inkdigit.cli.report.picture import picture_of
from inkdigit.cli.rows import Row, percent
from inkdigit.cli.summary import describe_counts
from inkdigit_engine.result import ModelInfo, Status
from inkdigit_engine.shell.escaping import escape
from inkdigit_engine.shell.progress import tracked

PAGE_SIZE = 120
# Decoding lets go of the GIL. More threads would only hold more photos in memory at once.
_THREADS = 4
_MEANINGS = {
    Status.UNSURE: "Best guesses to check, the least confident first.",
    Status.REJECTED: "There is ink, but not what this model reads.",
    Status.ERROR: "These could not be read.",
    Status.BLANK: "No ink was found.",
    Status.SURE: "The least confident come first.",
}


def write_page(
    file: TextIO, shown: Mapping[Status, Sequence[Row]], counts: Counter[Status], model: ModelInfo
) -> None:
    style = files(__package__).joinpath("report.css").read_text(encoding="utf-8")
    file.write(f"""<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>inkdigit report</title>
<style>{style}</style>
<header><h1>inkdigit report</h1><p>{_text(describe_counts(counts, model))}</p>
{"".join(_omissions(shown, counts))}</header>
<main>
""")
    rows = [row for status in _MEANINGS for row in shown[status]]
    pages = [rows[start : start + PAGE_SIZE] for start in range(0, len(rows), PAGE_SIZE)]
    firsts = [shown[status][0] for status in _MEANINGS if shown[status]]
    with ThreadPoolExecutor(_THREADS) as pool, tracked(pages, "Writing the report's pages") as todo:
        for number, page in enumerate(todo, 1):
            links = _navigation(number, len(pages), firsts)
            cards = "".join(_groups(page, pool.map(picture_of, page), firsts))
            file.write(f'<section id="page-{number}">{links}{cards}{links}</section>\n')
    file.write("</main>\n</html>\n")


def _omissions(shown: Mapping[Status, Sequence[Row]], counts: Counter[Status]) -> Iterator[str]:
    for status in _MEANINGS:
        if left_out := counts[status] - len(shown[status]):
            yield (
                f'<p class="note">This report shows {len(shown[status]):,} of the '
                f"{counts[status]:,} {status} images. "
                f"The other {left_out:,} are only in the results.</p>"
            )


def _navigation(number: int, pages: int, firsts: Sequence[Row]) -> str:
    if pages == 1:
        return ""

    def link(text: str, to: int) -> str:
        return f'<a href="#page-{to}">{text}</a>' if 1 <= to <= pages else f"<a>{text}</a>"

    jumps = "".join(f'<a href="#{row.status}">{row.status}</a>' for row in firsts)
    return (
        f"<nav><span>{link('Previous', number - 1)}Page {number} of {pages}"
        f"{link('Next', number + 1)}</span><span>{jumps}</span></nav>"
    )


def _groups(rows: Sequence[Row], pictures: Iterable[str], firsts: Sequence[Row]) -> Iterator[str]:
    for status, group in groupby(zip(rows, pictures, strict=True), lambda pair: pair[0].status):
        pairs = list(group)
        anchor = f' id="{status}"' if pairs[0][0] in firsts else ""
        yield f"<h2{anchor}>{status} <small>{_MEANINGS[status]}</small></h2>\n"
        yield f'<div class="{status}">\n{"".join(starmap(_card, pairs))}</div>'


def _card(row: Row, picture: str) -> str:
    if row.error:
        body = f"<p>{_text(row.error)}</p>"
    else:
        body = f'<div class="picture">{picture or "The file has moved or changed."}</div>'
    if answer := row.answer():
        body += f'<p class="answer"><b>{_text(answer)}</b>{percent(row.confidence)}</p>'
    return f"<figure>{body}<figcaption>{_text(row.path)}</figcaption></figure>\n"


def _text(text: str) -> str:
    return html.escape(escape(text))
