"""An evaluation as a summary for the terminal."""

from collections.abc import Iterable, Iterator, Sequence

from rich.cells import cell_len

from inkdigit_training.evaluation import wording
from inkdigit_training.evaluation.figures import Evaluation

_MOST_LABELS = 40
_WIDEST_MATRIX = 16
_MOST_MISTAKES = 5


def summary_lines(evaluation: Evaluation) -> Iterator[str]:
    yield wording.title(evaluation)
    yield ""
    for name, share, counts in wording.headlines(evaluation):
        yield f"{name:<14} {share:>7}  {counts}"
    yield from wording.notes(evaluation)

    labels = evaluation.labels
    yield ""
    if len(labels) > _MOST_LABELS:
        yield f"The {_MOST_LABELS} least right of {len(labels):,} labels:"
        labels = sorted(labels, key=lambda figures: figures.right.share or 0)[:_MOST_LABELS]
    yield from _aligned([wording.LABEL_COLUMNS, *map(wording.label_row, labels)])

    if matrix := wording.confusion(evaluation, _WIDEST_MATRIX):
        columns, counts_by_label = matrix
        rows = [
            [wording.legible(figures.label), *(str(count or ".") for count in row)]
            for figures, row in zip(labels, counts_by_label, strict=True)
        ]
        yield ""
        yield from _aligned([["Read as", *columns], *rows])

    if mistakes := evaluation.mistakes[:_MOST_MISTAKES]:
        yield ""
        yield f"{len(mistakes)} of {len(evaluation.mistakes):,} mistakes, the most confident first:"
        for mistake in mistakes:
            yield f"  {mistake.name}: {wording.verdict(mistake)}"


def _aligned(rows: Sequence[Sequence[str]]) -> Iterable[str]:
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for first, *rest in rows:
        cells = (
            " " * (width - cell_len(cell)) + cell
            for cell, width in zip(rest, widths[1:], strict=True)
        )
        yield "  ".join([first + " " * (widths[0] - cell_len(first)), *cells])
