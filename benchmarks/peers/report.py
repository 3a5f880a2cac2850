"""Turns the raw figures into Markdown tables."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import median

from benchmarks.peers.contestants import Form
from benchmarks.peers.measuring import Figures, Timing
from benchmarks.peers.rows import PHOTO, ROWS, Row
from benchmarks.processes import spread

_LIMITING = 0.9


@dataclass(frozen=True)
class Series:
    """One contestant's timings of one kind of work through one interface, by repeat."""

    timings: Sequence[Timing]

    @property
    def first(self) -> Timing:
        return self.timings[0]

    @property
    def rates(self) -> list[float]:
        return [timing.images_per_second for timing in self.timings]

    def over(self, other: "Series") -> list[float]:
        return [ours / theirs for ours, theirs in zip(self.rates, other.rates, strict=True)]


def series_of(figures: Figures, work: str) -> list[Series]:
    grouped = defaultdict(list)
    for timing in figures.timings:
        if timing.work == work:
            grouped[timing.contestant, timing.face].append(timing)
    return list(map(Series, grouped.values()))


def fastest(field: Iterable[Series], form: Form, protocol: str = "") -> Series | None:
    rivals = [s for s in field if s.first.form is form and protocol in ("", s.first.protocol)]
    return max(rivals, key=lambda series: median(series.rates), default=None)


def measured_rows(figures: Figures) -> Iterator[tuple[Row, Series, list[Series]]]:
    """Yield each row that was run, with our series and all those of the same work."""
    for row in ROWS:
        field = series_of(figures, row.work.name)
        for series in field:
            if series.first.form is Form.OURS and series.first.face == row.face.name:
                yield row, series, field


def report(figures: Figures) -> Iterator[str]:
    for work in dict.fromkeys(row.work for row in ROWS):
        yield from _table(
            work.title,
            ["Server", "Through", "Images a second", "p50, ms", "p99, ms", "CPU, µs each", "Right"],
            map(_details, series_of(figures, work.name)),
        )
    yield from _table(
        "Start and memory",
        ["Server", "First answer, s", "MiB then", "MiB under load", "MiB after photos"],
        (_costs(figures, name) for name in dict.fromkeys(s.contestant for s in figures.starts)),
    )
    yield from _table(
        "inkdigit's images a second, over those of the fastest peer",
        ["Row", "Target", "Any protocol", "Same protocol", "Hosting our engine"],
        (_ratios(*found) for found in measured_rows(figures)),
    )
    yield from _start_ratios(figures)


def _details(series: Series) -> list[str]:
    first, timings = series.first, series.timings
    limited = median(timing.generator_busy for timing in timings) > _LIMITING
    return [
        first.contestant,
        first.face,
        spread(series.rates, ",.1f" if max(series.rates) < 100 else ",.0f")
        + (", limited by the load generator" if limited else ""),
        f"{median(timing.p50_ms for timing in timings):.2f}",
        f"{median(timing.p99_ms for timing in timings):.2f}",
        f"{median(1e6 * t.server_busy / t.images_per_second for t in timings):,.0f}",
        "" if first.right is None else f"{first.right:,} of {first.images:,}",
    ]


def _costs(figures: Figures, name: str) -> list[str]:
    def most(photos: bool) -> str:
        own = [t for t in figures.timings if t.contestant == name]
        sizes = [t.resident_mib for t in own if (t.work == PHOTO.name) == photos]
        return f"{max(sizes):.0f}" if sizes else ""

    starts = [start for start in figures.starts if start.contestant == name]
    at_start = median(start.resident_mib for start in starts)
    return [name, spread([s.seconds for s in starts]), f"{at_start:.0f}", most(False), most(True)]


def _ratios(row: Row, ours: Series, field: Sequence[Series]) -> list[str]:
    rivals = (
        fastest(field, Form.USUAL),
        fastest(field, Form.USUAL, row.face.protocol),
        fastest(field, Form.HOSTING),
    )
    cells = [
        f"{spread(ours.over(rival))}, {rival.first.contestant} {rival.first.face}" if rival else ""
        for rival in rivals
    ]
    return [row.name, f"{row.target:g}", *cells]


def _start_ratios(figures: Figures) -> Iterator[str]:
    ours, triton = (
        [s for s in figures.starts if s.contestant == name] for name in ("inkdigit", "triton")
    )
    if ours and triton:
        pairs = list(zip(ours, triton, strict=True))
        yield (
            f"Over Triton's: start {spread([a.seconds / b.seconds for a, b in pairs])}, "
            f"target 0.5; memory {spread([a.resident_mib / b.resident_mib for a, b in pairs])}, "
            "target 1."
        )


def _table(title: str, columns: list[str], rows: Iterable[list[str]]) -> Iterator[str]:
    lines = [columns, *rows]
    if len(lines) > 1:
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        lines.insert(1, ["-" * width for width in widths])
        yield f"### {title}\n"
        for line in lines:
            yield f"| {' | '.join(map(str.ljust, line, widths))} |"
        yield ""
