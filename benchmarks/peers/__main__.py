"""Times inkdigit beside Triton and mosec, each in turn on one core, with the load on another.

python -m benchmarks.peers --data DATA

The first run installs the peers and trains their network. A whole run takes about five minutes.
"""

import platform
from importlib.metadata import version
from pathlib import Path

import click
import msgspec

from benchmarks.choosing import chosen
from benchmarks.peers import images
from benchmarks.peers.cache import CACHE_OPTION, PEER_VERSIONS, baseline_network
from benchmarks.peers.contestants import contestants
from benchmarks.peers.measuring import Figures, material, measure_once
from benchmarks.peers.report import report
from benchmarks.peers.rows import ROWS, heats

_FILE = click.Path(dir_okay=False, path_type=Path)
_ROW_NAMES = [*(row.name for row in ROWS), "start"]
_SERVER_NAMES = [contestant.name for contestant in contestants()]


@click.command(help=__doc__)
@images.DATA_OPTION
@images.TILES_OPTION
@click.option("--rows", default="*", help=f"With commas and *, of: {', '.join(_ROW_NAMES)}.")
@click.option("--servers", default="*", help=f"Likewise, of: {', '.join(_SERVER_NAMES)}.")
@click.option(
    "--seconds", type=click.FloatRange(0), default=1.25, show_default=True, help="Of each timing."
)
@click.option("--repeats", type=click.IntRange(1), default=3, show_default=True)
@click.option("--json", "json_file", type=_FILE, help="Save the raw figures.")
@click.option("--chart", type=_FILE, help="Save the chart, as PNG or SVG.")
@CACHE_OPTION
def main(
    data: Path,
    own_tiles: Path | None,
    rows: str,
    servers: str,
    seconds: float,
    repeats: int,
    json_file: Path | None,
    chart: Path | None,
    cache: Path,
) -> None:
    row_names, server_names = chosen(rows, _ROW_NAMES), chosen(servers, _SERVER_NAMES)
    network = str(baseline_network(cache, data))
    field = [each for each in contestants(network) if each.name in server_names]
    plan = heats([row for row in ROWS if row.name in row_names], field)
    if "start" not in row_names:
        entered = {name for entries in plan.values() for name, _ in entries}
        field = [each for each in field if each.name in entered]

    sets = {"tiles": images.tiles(data, own_tiles)}
    for name, make in (("canvases", images.canvases), ("photos", images.photos)):
        if any(work.images == name for work in plan):
            sets[name] = make(data)
    materials = {name: material(found, network) for name, found in sets.items()}

    method = {
        "seconds": seconds,
        "tiles": own_tiles.name if own_tiles else "mnist",
        "platform": platform.platform(),
        "python": platform.python_version(),
        "versions": PEER_VERSIONS | {n: version(n) for n in ("inkdigit", "onnxruntime", "grpcio")},
    }
    figures = Figures(method, [], [])
    for repeat in range(repeats):
        starts, timings = measure_once(repeat, field, plan, materials, seconds, cache)
        figures.starts += starts
        figures.timings += timings

    click.echo("\n".join(report(figures)))
    if json_file:
        json_file.write_bytes(msgspec.json.format(msgspec.json.encode(figures)))
    if chart:
        from benchmarks.peers.chart import draw_chart

        draw_chart(figures, chart)


if __name__ == "__main__":
    main()
