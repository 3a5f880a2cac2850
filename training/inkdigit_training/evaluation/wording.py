"""The words and tables that the terminal summary and the page share."""

from collections.abc import Iterator

from inkdigit_engine.result import Status
from inkdigit_engine.shell.escaping import escape_once
from inkdigit_training.evaluation.figures import Evaluation, LabelFigures, Share
from inkdigit_training.evaluation.reading import Reading

LABEL_COLUMNS = ("Label", "Images", "Right", "95% interval", "Precision", "Sure", "Sure but wrong")
_MOST_LABELS_NAMED = 12


def percent(share: float | None, digits: int = 2) -> str:
    """Return a percentage that is 0 or 100 only if the share is exactly that."""
    if share is None:
        return "-"
    step = 10 ** -(digits + 2)
    return f"{share if share in (0, 1) else min(max(share, step), 1 - step):.{digits}%}"


def interval(share: Share, digits: int = 2) -> str:
    return f"{percent(share.low, digits)[:-1]} to {percent(share.high, digits)}"


def legible(label: str) -> str:
    """Return the label, with its value for those who can't read or display its script."""
    if label.isdecimal() and not label.isascii():
        return f"{label} ({''.join(str(int(digit)) for digit in label)})"
    return escape_once(label)


def title(evaluation: Evaluation) -> str:
    model, part = evaluation.model, "the test split of " if evaluation.part == "test" else ""
    return escape_once(f"{model.name} ({model.version}) on {part}{evaluation.dataset}")


def headlines(evaluation: Evaluation) -> Iterator[tuple[str, str, str]]:
    """Yield the name, the percentage and the counts of each main figure."""
    for name, share, of in (
        ("Right", evaluation.right, "images"),
        ("Sure", evaluation.sure, "images"),
        ("Sure but wrong", evaluation.sure_but_wrong, "sure"),
    ):
        counts = f"{share.count:,} of {share.total:,} {of}"
        bounds = f"; 95% interval {interval(share)}" if share.total else ""
        yield name, percent(share.share), counts + bounds


def notes(evaluation: Evaluation) -> Iterator[str]:
    counts = ", ".join(f"{n:,} {status}" for status, n in evaluation.statuses.items() if n)
    yield f"Statuses: {counts}."
    if unknown := [figures.label for figures in evaluation.labels if not figures.known]:
        known, names = evaluation.right_of_known, ", ".join(unknown[:_MOST_LABELS_NAMED])
        more = " and more" if len(unknown) > _MOST_LABELS_NAMED else ""
        rest = f"Of the others, {percent(known.share)} are right."
        yield (
            f"The model lacks the label of {evaluation.right.total - known.total:,} of the images "
            f"({names}{more}), so they can't be right. "
            + (rest if known.total else "Choose another with --model.")
        )
    if evaluation.seen_in_training:
        yield "The model was trained on a dataset of this name. It may do worse on new images."
    if not evaluation.model.calibrated:
        yield "The model is uncalibrated, so never `sure`. Use `inkdigit export --calibrate`."


def label_row(figures: LabelFigures) -> tuple[str, ...]:
    return (
        legible(figures.label) + ("" if figures.known else " (not in the model)"),
        f"{figures.right.total:,}",
        percent(figures.right.share, 1),
        interval(figures.right, 1),
        percent(figures.precision.share, 1),
        f"{figures.sure:,}",
        f"{figures.sure_but_wrong:,}",
    )


def confusion(evaluation: Evaluation, most: int) -> tuple[list[str], list[list[int]]] | None:
    """Return the matrix's column names and its rows, or None if it has over `most` either way."""
    rows = evaluation.labels
    used = {label for row in rows for label in (row.label, *row.read_as)}
    labels = [label for label in dict.fromkeys(evaluation.model.labels) if label in used]
    statuses = [status for status in Status if any(status in row.unread for row in rows)]
    if max(len(rows), len(labels)) > most:
        return None
    return [*map(escape_once, labels), *statuses], [
        [row.read_as.get(label, 0) for label in labels]
        + [row.unread.get(status, 0) for status in statuses]
        for row in rows
    ]


def verdict(mistake: Reading) -> str:
    truth = legible(mistake.truth)
    if mistake.label is None:
        return f"{truth}, but {mistake.status}" + (f": {mistake.error}" if mistake.error else "")
    # No answer is certain.
    confidence = percent(min(mistake.confidence or 0, 0.999), 1)
    return f"{truth} read as {legible(mistake.label)}, {mistake.status} at {confidence}"
