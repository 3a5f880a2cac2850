"""The plot of a training run."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from inkdigit_engine.shell.files import writing
from inkdigit_training.fitting import Epoch


def plot_curves(history: Sequence[Epoch], path: Path) -> None:
    """Write a PNG of loss and accuracy. The epochs of several stages follow one another."""
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    numbers = range(1, len(history) + 1)
    loss, accuracy = figure.subplots(1, 2)
    for axes, measure in ((loss, "loss"), (accuracy, "accuracy")):
        for name, prefix in (("training", ""), ("validation", "validation_")):
            values = [getattr(epoch, prefix + measure) for epoch in history]
            axes.plot(numbers, values, marker="o", markersize=4, label=name)
        axes.set(title=measure.capitalize(), xlabel="Epoch")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.grid(alpha=0.3)
    loss.set_ylim(bottom=0)
    loss.legend()
    accuracy.yaxis.set_major_formatter(PercentFormatter(1))
    with writing(path) as file:
        figure.savefig(file, format="png", dpi=120)
