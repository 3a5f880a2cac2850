"""The tables and pictures of the stroke study."""

import csv
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from inkdigit_engine.page import Pixels
from inkdigit_engine.strokes import find_strokes
from inkdigit_engine.strokes.pictures import stage_pictures
from inkdigit_training.datasets import Dataset
from inkdigit_training.studies.strokes import Score, first_tiles
from inkdigit_training.studies.strokes_fidelity import Fidelity, fidelity, milliseconds
from inkdigit_training.studies.tables import markdown, percent

_MEASURED_A_LABEL = 200
_SHOWN_A_LABEL = 2
_SHOWN_ACROSS = 2
_ZOOM = 7


def write_report(scores: Sequence[Score], dataset: Dataset, folder: Path) -> str:
    """Write the study's tables and pictures. Return the tables."""
    accuracies: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    for score in scores:
        accuracies[score.method][score.size].append(100 * score.accuracy)
    tiles = first_tiles(dataset.test, _MEASURED_A_LABEL)
    cost = milliseconds([tile for own in tiles.values() for tile in own])
    text = "\n".join(
        [
            "Accuracy in percent by examples of each label: mean ± standard deviation of seeds.\n",
            markdown([_accuracy_row(method, sizes) for method, sizes in accuracies.items()]),
            markdown([_fidelity_row(label, fidelity(own)) for label, own in tiles.items()]),
            f"From a tile to its strokes and their features: {cost:.2f} ms (median).\n",
        ]
    )
    (folder / "strokes.md").write_text(text, encoding="utf-8")
    with (folder / "scores.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, [field.name for field in fields(Score)])
        writer.writeheader()
        writer.writerows(map(asdict, scores))
    _curves(accuracies).savefig(folder / "accuracy.png", dpi=90)
    shown = [tile for own in first_tiles(dataset.samples, _SHOWN_A_LABEL).values() for tile in own]
    Image.fromarray(_stages(shown)).quantize(96).save(folder / "stages.png", optimize=True)
    return text


def _accuracy_row(method: str, sizes: Mapping[int, list[float]]) -> dict[str, str]:
    return {"Input": method} | {
        f"{size:,}": f"{np.mean(own):.1f} ± {np.std(own):.1f}" for size, own in sizes.items()
    }


def _fidelity_row(label: str, measured: Fidelity) -> dict[str, str]:
    return {
        "Label": label,
        "Images": str(measured.tiles),
        "Segments": f"{measured.segments:.1f}",
        "Overlap": f"{measured.overlap:.3f}",
        "Turned": percent(measured.turned, 1),
        "Shifted": percent(measured.shifted, 1),
        "Same way": percent(measured.same_way, 1),
    }


def _curves(accuracies: Mapping[str, Mapping[int, list[float]]]) -> Figure:
    figure = Figure((7, 4.5), layout="constrained")
    axes = figure.subplots()
    for method, sizes in accuracies.items():
        runs = np.array(list(sizes.values()))
        (line,) = axes.plot(list(sizes), runs.mean(axis=1), marker="o", label=method)
        low, high = runs.min(axis=1), runs.max(axis=1)
        axes.fill_between(list(sizes), low, high, color=line.get_color(), alpha=0.15, linewidth=0)
    axes.set(xscale="log", xlabel="Examples of each label", ylabel="Test accuracy, %")
    axes.set_title("Mean and range over seeds, without augmentation")
    axes.set_xticks(list(sizes), [f"{size:,}" for size in sizes])
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    return figure


def _stages(tiles: Sequence[Pixels]) -> Pixels:
    """Return a sheet with the four stages of each tile side by side."""
    strips = [
        np.hstack(list(stage_pictures(strokes, _ZOOM).values()))
        for strokes in filter(None, map(find_strokes, tiles))
    ]
    strips += [np.zeros_like(strips[0])] * (-len(strips) % _SHOWN_ACROSS)
    starts = range(0, len(strips), _SHOWN_ACROSS)
    return np.vstack([np.hstack(strips[start : start + _SHOWN_ACROSS]) for start in starts])
