"""The tables and learning curves of a comparison."""

import csv
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean

import msgspec
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from inkdigit_training.studies.comparison import BATCH, Run
from inkdigit_training.studies.tables import markdown, percent

# A lone channel that fires this rarely passes on next to nothing of the image.
_DEAD = 0.001
_PANELS_ACROSS = 4


def write_report(runs: Sequence[Run], folder: Path) -> str:
    """Write `comparison.md`, `runs.csv` and `curves.png`. Return the first one's text."""
    table = markdown([_row(seeds) for seeds in _by_recipe(runs)])
    text = table + "".join(f"\n{run.network}: {run.note}\n" for run in runs if run.note)
    (folder / "comparison.md").write_text(text, encoding="utf-8")
    rows = [msgspec.structs.asdict(run) | {"epochs": len(run.history)} for run in runs]
    with (folder / "runs.csv").open("w", encoding="utf-8", newline="") as file:
        columns = [name for name in rows[0] if name not in ("history", "conditions")]
        writer = csv.DictWriter(file, columns, extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows)
    _curves(runs).savefig(folder / "curves.png", dpi=90)
    return text


def _by_recipe(runs: Iterable[Run]) -> list[list[Run]]:
    groups = defaultdict(list)
    for run in runs:
        groups[run.network, _optimiser(run), len(run.history)].append(run)
    return list(groups.values())


def _optimiser(run: Run) -> str:
    return f"{run.optimiser} {run.learning_rate:g}"


def _row(seeds: Sequence[Run]) -> dict[str, str]:
    first, tests = seeds[0], [run.test_accuracy for run in seeds]
    photos = [run.photo_accuracy for run in seeds if run.photo_accuracy is not None]
    live = [run.live_share for run in seeds if run.live_share is not None]
    single, batched = first.single_microseconds, first.batched_microseconds
    return {
        "Network": first.network,
        "Optimiser": _optimiser(first),
        "Epochs": str(len(first.history)),
        "Parameters": f"{first.parameters:,}",
        "CPU s": f"{fmean(run.cpu_seconds for run in seeds):.1f}",
        "Training": percent(fmean(run.training_accuracy for run in seeds)),
        "Test": percent(fmean(tests)),
        "Test range": f"{percent(min(tests))} to {percent(max(tests))}" if len(seeds) > 1 else "",
        "Photos": percent(fmean(photos), 1) if photos else "",
        "Dead": f"{sum(share < _DEAD for share in live)} of {len(live)}" if live else "",
        "µs alone": "" if single is None else f"{single:.1f}",
        f"µs in {BATCH}": "" if batched is None else f"{batched:.1f}",
    }


def _curves(runs: Sequence[Run]) -> Figure:
    networks = list(dict.fromkeys(run.network for run in runs))
    optimisers = list(dict.fromkeys(map(_optimiser, runs)))
    across = min(len(networks), _PANELS_ACROSS)
    down = -(-len(networks) // across)
    figure = Figure(figsize=(max(6, 2.7 * across), 0.5 + 2.6 * down), layout="constrained")
    panels = figure.subplots(down, across, sharey=True, squeeze=False).ravel()
    lines = {}
    for run in runs:
        panel = panels[networks.index(run.network)]
        epochs = [epoch.number for epoch in run.history]
        training = [100 * (1 - epoch.accuracy) for epoch in run.history]
        test = [100 * (1 - (epoch.validation_accuracy or 0)) for epoch in run.history]
        for name, errors, style in (("training", training, ":"), ("test", test, "-")):
            (lines[f"{_optimiser(run)}, {name}"],) = panel.plot(
                epochs,
                errors,
                color=f"C{optimisers.index(_optimiser(run))}",
                linestyle=style,
                linewidth=1,
                marker="." if len(epochs) < 10 else "",
            )
        panel.set(title=run.network, xlabel="Epoch")
        panel.xaxis.set_major_locator(MaxNLocator(4, integer=True, min_n_ticks=1))
        panel.grid(True, alpha=0.3)
    # Logarithmic, so that 1% and 90% both show, but with room for no errors at all.
    panels[0].set_yscale("symlog", linthresh=0.3, linscale=0.3)
    panels[0].set_ylim(0, 100)
    panels[0].set_yticks([0, 1, 3, 10, 30, 100], ["0", "1", "3", "10", "30", "100"])
    for panel in panels[::across]:
        panel.set_ylabel("Errors (%)")
    for panel in panels[len(networks) :]:
        panel.remove()
    figure.legend(lines.values(), lines, loc="outside lower center", ncols=len(optimisers))
    return figure
