"""Each command from launch to exit, with the peak memory of it and its workers."""

import itertools
from collections.abc import Iterator
from pathlib import Path

from benchmarks.peers.images import tiles
from benchmarks.processes import run_measured

_TILES, _AMOUNTS = 1000, 60
# In order: a later one may use what an earlier one wrote.
_COMMANDS = (
    "--help",
    "models",
    "classify tiles/7/0.png",
    "explain tiles/7/0.png -o explained",
    "classify tiles -o a.csv",
    "classify tiles -o a.csv --resume",
    "classify tiles -o a.jsonl",
    "classify tiles -o a.xlsx",
    "classify tiles -o a.parquet",
    "classify tiles -o b.csv --report a.html",
    "classify tiles -o b.parquet --ray",
    "read amounts -o c.csv",
    "read amounts -o d.csv --report b.html",
    "pack tiles -o tiles.zip",
    "evaluate tiles",
)
_OF_ONE_SIZE = 4


def rows(data: Path, scratch: Path) -> Iterator[list[str]]:
    sizes = (f"{scale * _TILES:,} tiles or {scale * _AMOUNTS} amounts" for scale in (1, 10))
    yield ["`inkdigit`", *sizes]
    folders = [_filled(data, scratch / str(scale), scale) for scale in (1, 10)]
    for place, command in enumerate(_COMMANDS):
        cells = ["", ""]
        for at, folder in enumerate(folders[: 1 if place < _OF_ONE_SIZE else 2]):
            seconds, mib = run_measured(["inkdigit", *command.split()], folder)
            cells[at] = f"{seconds:.2f} s, {mib:.0f} MiB"
        yield [f"`{command}`", *cells]


def _filled(data: Path, folder: Path, scale: int) -> Path:
    images = tiles(data, count=scale * _TILES)
    for number, (content, digit) in enumerate(zip(images.contents, images.digits, strict=True)):
        _write(folder / f"tiles/{digit}/{number}.png", content)
    cheques = sorted((data / "evaluate-only/cheques").glob("*/*.*"))
    for number, path in enumerate(itertools.islice(cheques, scale * _AMOUNTS)):
        _write(folder / f"amounts/{number}{path.suffix}", path.read_bytes())
    return folder


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
