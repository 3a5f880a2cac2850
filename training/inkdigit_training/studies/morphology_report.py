"""The table and pictures of the morphology study."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from inkdigit_engine.page import Pixels
from inkdigit_training.examples import Examples
from inkdigit_training.studies.closings import RADII, ambiguous, ceiling
from inkdigit_training.studies.morphology import BETTER, REFERENCE, Answers
from inkdigit_training.studies.tables import markdown, percent

_DPI = 90


def write_report(scored: Mapping[str, Answers], shapes: NDArray[np.float32], folder: Path) -> str:
    """Write `morphology.md` and the pictures, which show the first split. Return the text."""
    columns = {name: _figures(answers) for name, answers in scored.items()}
    first = next(iter(scored))
    text = markdown(
        [
            {"Measure": measure} | {name: column[measure] for name, column in columns.items()}
            for measure in columns[first]
        ]
    )
    (folder / "morphology.md").write_text(text, encoding="utf-8")
    _confusions(scored[first]).savefig(folder / "confusion.png", dpi=_DPI)
    _radii(scored[first].examples.tiles).savefig(folder / "radii.png", dpi=_DPI)
    _shapes(shapes).savefig(folder / "shapes.png", dpi=_DPI)
    return text


def _figures(answers: Answers) -> dict[str, str]:
    examples, sure = answers.examples, answers.sure
    targets, twins = examples.targets, ambiguous(examples)
    is_closed = Examples(examples.tiles, targets.clip(max=1))
    return {
        "Images": f"{len(examples):,}",
        "Radius: ceiling": percent(ceiling(examples)),
        f"Radius: {REFERENCE}": _share(answers.reference == targets),
        f"Radius: {BETTER}": _share(answers.better == targets),
        "Closed or not: ceiling": percent(ceiling(is_closed)),
        f"Closed or not: {REFERENCE}": _share((answers.reference > 0) == (targets > 0)),
        f"Closed or not: {BETTER}": _share((answers.better > 0) == (targets > 0)),
        "Sure": _count(sure),
        "Wrong, of the sure": _count((answers.better != targets)[sure]),
        "Unsure, of images that two radii give": _count(~sure[twins]),
        "Unsure, of the other images": _count(~sure[~twins]),
    }


def _share(hits: NDArray[np.bool_]) -> str:
    return percent(float(hits.mean()))


def _count(hits: NDArray[np.bool_]) -> str:
    return f"{hits.sum():,} of {len(hits):,}"


def _confusions(answers: Answers) -> Figure:
    figure = Figure(figsize=(6.6, 3.3), layout="constrained")
    targets = answers.examples.targets
    guessed = {REFERENCE: answers.reference, BETTER: answers.better}
    for panel, (name, guesses) in zip(figure.subplots(1, 2), guessed.items(), strict=True):
        counts = np.zeros((len(RADII), len(RADII)), np.int64)
        np.add.at(counts, (targets, guesses), 1)
        most = len(targets) / len(RADII)
        panel.imshow(counts, cmap="Blues", vmin=0, vmax=most)
        for (row, column), count in np.ndenumerate(counts):
            colour = "white" if count > most / 2 else "black"
            panel.text(column, row, f"{count:,}", ha="center", va="center", color=colour)
        panel.set(xticks=RADII, yticks=RADII, xlabel="Answer", ylabel="True radius")
        panel.set_title(f"{name}: {_share(guesses == targets)}")
    return figure


def _radii(tiles: Pixels) -> Figure:
    """Draw a digit that every radius changes, with the added ink in colour."""
    by_digit = (tiles > 0).reshape(-1, len(RADII), *tiles.shape[1:])
    least_added = np.diff(by_digit.sum(axis=(2, 3))).min(axis=1)
    # The digits that change most of all are scrawls.
    versions = by_digit[least_added.argsort(kind="stable")[len(by_digit) * 99 // 100]]
    palette = np.array([(255, 255, 255), (230, 110, 20), (0, 0, 0)], np.uint8)
    figure = Figure(figsize=(6.6, 1.9), layout="constrained")
    for panel, radius, ink in zip(figure.subplots(1, len(RADII)), RADII, versions, strict=True):
        panel.imshow(palette[ink.astype(int) + versions[0]], interpolation="nearest")
        panel.set(title=f"Radius {radius}", xticks=[], yticks=[])
    return figure


def _shapes(shapes: NDArray[np.float32]) -> Figure:
    figure = Figure(figsize=(6.6, 0.9), layout="constrained")
    for panel, shape in zip(figure.subplots(1, len(shapes)), shapes, strict=True):
        panel.imshow(shape, cmap="Greys", vmin=0, vmax=1, interpolation="nearest")
        panel.set(xticks=[], yticks=[])
    return figure
