"""An evaluation as one HTML file, which has no script and loads nothing."""

import base64
import io
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from html import escape
from importlib.resources import files

from PIL import Image

from inkdigit_engine.errors import ImageError
from inkdigit_engine.model_file import Input
from inkdigit_engine.page import Pixels
from inkdigit_engine.preprocessing import preprocessing_for
from inkdigit_training.datasets import Sample
from inkdigit_training.datasets.tiles import each, shrunk, stored_tile
from inkdigit_training.evaluation import wording
from inkdigit_training.evaluation.figures import Evaluation

SIGNATURE = '<!doctype html>\n<html lang="en" data-inkdigit-evaluation>\n'
# A mistake takes about 4 kB, and a phone must still open the file.
MOST_MISTAKES = 500
_MOST_SKIPPED = 200
_WIDEST_MATRIX = 100
_THUMBNAIL_SIDE = 160


def render_page(evaluation: Evaluation, samples: Sequence[Sample], wanted: Input) -> str:
    """Return the page. `samples` are those that were evaluated, and `wanted` the model's input."""
    title = escape(wording.title(evaluation))
    style = files(__package__).joinpath("page.css").read_text(encoding="utf-8")
    headlines = "".join(
        f"<p>{name}<b>{share}</b><small>{counts}</small></p>"
        for name, share, counts in wording.headlines(evaluation)
    )
    notes = "".join(f"<p>{escape(note)}</p>" for note in wording.notes(evaluation))
    rows = (
        (label, map(_cell, cells)) for label, *cells in map(wording.label_row, evaluation.labels)
    )
    return f"""{SIGNATURE}<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{title}</title>
<style>{style}</style>
<h1>{title}</h1>
<div class="headlines">{headlines}</div>
{notes}
<div class="tables">
<section id="labels"><h2>By label</h2>{_table(wording.LABEL_COLUMNS, rows)}</section>
<section id="confusion"><h2>Confusion matrix</h2>{_matrix(evaluation)}</section>
</div>
<section id="mistakes"><h2>Mistakes</h2>{"".join(_gallery(evaluation, samples, wanted))}</section>
{_skipped(evaluation)}
</html>
"""


def _cell(text: str, attributes: str = "") -> str:
    return f"<td{attributes}>{escape(text)}</td>"


def _table(columns: Iterable[str], rows: Iterable[tuple[str, Iterable[str]]]) -> str:
    head = "".join(f'<th scope="col">{escape(column)}</th>' for column in columns)
    body = "".join(
        f'<tr><th scope="row">{escape(name)}</th>{"".join(cells)}</tr>\n' for name, cells in rows
    )
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"


def _matrix(evaluation: Evaluation) -> str:
    matrix = wording.confusion(evaluation, _WIDEST_MATRIX)
    if matrix is None:
        return "<p>There are too many labels to draw it. The JSON holds it.</p>"
    columns, counts = matrix
    rows = []
    for figures, row in zip(evaluation.labels, counts, strict=True):
        cells = []
        for column, count in zip(columns, row, strict=True):
            kind = "right" if column == figures.label else "wrong"
            # The root keeps a rare confusion visible beside the diagonal.
            shade = f' class="{kind}" style="--share:{(count / figures.right.total) ** 0.5:.2f}"'
            cells.append(_cell(f"{count:,}", shade) if count else _cell(""))
        rows.append((wording.legible(figures.label), cells))
    return _table(["Read as", *columns], rows)


def _gallery(evaluation: Evaluation, samples: Sequence[Sample], wanted: Input) -> Iterator[str]:
    mistakes = evaluation.mistakes[:MOST_MISTAKES]
    if not mistakes:
        yield "<p>None.</p>"
        return
    yield (
        f"<p>{len(mistakes):,} of {len(evaluation.mistakes):,}, the most confident first. "
        'Beside each image is what the network saw.</p><div class="gallery">'
    )
    by_name = {sample.name: sample for sample in samples}
    pictures = each(partial(_pictures, wanted), [by_name[mistake.name] for mistake in mistakes])
    for mistake, picture in zip(mistakes, pictures, strict=True):
        yield (
            f'<figure class="{mistake.status}"><div>{picture}</div><figcaption>'
            f"{escape(wording.verdict(mistake))}<small>{escape(mistake.name)}</small>"
            "</figcaption></figure>\n"
        )
    yield "</div>"


def _pictures(wanted: Input, sample: Sample) -> str:
    try:
        page = sample.page()
    except ImageError:
        return ""
    tile = stored_tile(wanted, sample)
    if tile is None and (found := preprocessing_for(wanted)(page, wanted)):
        tile = found[0]
    seen = "" if tile is None else _image(tile, "What the network saw")
    return _image(page.pixels, "The image") + seen


def _image(pixels: Pixels, alt: str) -> str:
    # JPEG's blocks would be all that shows of a small image once it is enlarged.
    kind = "png" if max(pixels.shape[:2]) <= _THUMBNAIL_SIDE // 2 else "jpeg"
    content = io.BytesIO()
    Image.fromarray(shrunk(pixels, _THUMBNAIL_SIDE)).save(content, kind)
    data = base64.b64encode(content.getvalue()).decode()
    return f'<img alt="{alt}" class="{kind}" src="data:image/{kind};base64,{data}">'


def _skipped(evaluation: Evaluation) -> str:
    shown = evaluation.skipped[:_MOST_SKIPPED]
    items = "".join(f"<li>{escape(f'{item.name}: {item.reason}')}</li>" for item in shown)
    heading = f"Skipped, and so not counted ({len(shown):,} of {len(evaluation.skipped):,})"
    return f"<details><summary>{heading}</summary><ul>{items}</ul></details>" if shown else ""
