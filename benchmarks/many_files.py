"""Shows that `inkdigit classify` needs no more memory for a huge folder than for a modest one.

python -m benchmarks.many_files

Memory is the peak of the summed resident sets of the command and its workers.
"""

import csv
import os
import tempfile
from pathlib import Path

import click

from benchmarks.processes import run_measured
from tests.drawing import draw_digit

COMMAND = ["inkdigit", "classify", "--format", "csv"]
# NTFS allows a file 1,024 names.
LINKS_PER_FILE = 1000


def fill(folder: Path, count: int) -> None:
    """Make `count` 28x28 PNGs in one folder, which is the hardest case for sorting."""
    folder.mkdir()
    for start in range(0, count, LINKS_PER_FILE):
        original = folder / f"{start}.png"
        draw_digit(start // LINKS_PER_FILE % 10, 28, pen=0.08).save(original)
        for number in range(start + 1, min(start + LINKS_PER_FILE, count)):
            (folder / f"{number}.png").hardlink_to(original)


def measure(name: str, count: int, folder: Path, output: Path, *options: str | Path) -> None:
    seconds, peak = run_measured([*COMMAND, folder, "--output", output, *options])
    with output.open(encoding="utf-8-sig", newline="") as file:
        numbers = [int(Path(row["path"]).stem) for row in csv.DictReader(file)]
    if numbers != list(range(count)):
        raise click.ClickException(f"{name}: the output does not have every file once, in order.")
    click.echo(f"{count:,} files, {name}: {peak:.0f} MiB at most, {seconds:.1f} s")


@click.command(help=__doc__)
@click.option("--files", default=200_000, show_default=True)
def main(files: int) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        for count in (files // 10, files):
            folder = Path(temporary, str(count))
            output, report = folder.with_suffix(".csv"), folder.with_suffix(".html")
            fill(folder, count)
            measure("from the start", count, folder, output)
        os.truncate(output, output.stat().st_size * 9 // 10)
        measure(
            "resumed at 90% with a report", files, folder, output, "--resume", "--report", report
        )


if __name__ == "__main__":
    main()
