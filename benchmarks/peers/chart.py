"""Draws the README's chart: for each kind of work, every server through its fastest interface."""

from collections.abc import Sequence
from pathlib import Path
from statistics import median

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks.peers.contestants import Form
from benchmarks.peers.measuring import Figures
from benchmarks.peers.report import Series, fastest, series_of
from benchmarks.peers.rows import ROWS

_COLOURS = {Form.OURS: "#1f5fbf", Form.USUAL: "#6f7680", Form.HOSTING: "#a9c4ea"}


def draw_chart(figures: Figures, path: Path) -> None:
    works = dict.fromkeys(row.work for row in ROWS)
    panels = {w.title: bars for w in works if (bars := _bars(series_of(figures, w.name)))}
    if not panels:
        return
    heights = [len(bars) for bars in panels.values()]
    figure = Figure((7.5, 0.5 + 0.19 * sum(heights) + 0.35 * len(panels)), layout="constrained")
    grid = figure.subplots(len(panels), squeeze=False, height_ratios=heights)
    for axes, (title, bars) in zip(grid[:, 0], panels.items(), strict=True):
        _panel(axes, title, bars)
    figure.suptitle("Images a second on one core: median and range", fontsize=11)
    figure.savefig(path, dpi=130)


def _bars(field: Sequence[Series]) -> dict[str, Series]:
    """Each peer is shown at its best, and we are shown through every interface."""
    bars = {f"inkdigit, {s.first.face}": s for s in field if s.first.form is Form.OURS}
    for form, note in ((Form.USUAL, ""), (Form.HOSTING, " hosting inkdigit's engine")):
        for peer in ("Triton", "mosec"):
            own = [s for s in field if s.first.contestant.startswith(peer.lower())]
            if best := fastest(own, form):
                bars[peer + note] = best
    return bars


def _panel(axes: Axes, title: str, bars: dict[str, Series]) -> None:
    widest = max(max(series.rates) for series in bars.values())
    for row, series in enumerate(bars.values()):
        rate, low, high = median(series.rates), min(series.rates), max(series.rates)
        axes.barh(row, rate, color=_COLOURS[series.first.form], height=0.75)
        axes.plot([low, high], [row, row], color="black", linewidth=0.8)
        axes.text(high + widest / 100, row, f"{rate:,.0f}", va="center", fontsize=8)
    axes.set_yticks(range(len(bars)), list(bars))
    axes.set_title(title, loc="left", fontsize=9, fontweight="bold")
    axes.set(xlim=(0, widest * 1.1), xticks=[], ylim=(len(bars) - 0.5, -0.5))
    axes.tick_params(length=0, labelsize=8)
    axes.spines[:].set_visible(False)
