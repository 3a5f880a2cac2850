"""Times a new `inkdigit classify` process, from its start to its first result.

python -m benchmarks.cold_start
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click

from tests.drawing import draw_digit

COMMAND = [sys.executable, "-m", "inkdigit", "classify", "--format", "jsonl"]


def seconds_to_first_result(path: Path) -> float:
    start = time.perf_counter()
    with subprocess.Popen(
        [*COMMAND, path], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as run:
        assert run.stdout
        first = run.stdout.readline()
        seconds = time.perf_counter() - start
        run.stdout.close()
    if b'"label":"7"' not in first:
        raise click.ClickException(f"{path.name} was not read as a 7: {first!r}")
    return seconds


@click.command(help=__doc__)
@click.option("--runs", default=5, show_default=True)
def main(runs: int) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        drawing, photo, folder = (Path(temporary, name) for name in ("a.png", "b.jpg", "folder"))
        draw_digit(7).save(drawing)
        draw_digit(7, 3000).resize((4000, 3000)).convert("RGB").save(photo, quality=90)
        folder.mkdir()
        for number in range(1000):
            (folder / f"{number}.png").hardlink_to(drawing)
        cases = {"One 96x96 PNG": drawing, "One 12 MP JPEG": photo, "1,000 96x96 PNGs": folder}
        for name, path in cases.items():
            times = [seconds_to_first_result(path) for _ in range(runs)]
            click.echo(
                f"{name}: median {statistics.median(times):.2f} s "
                f"({min(times):.2f} to {max(times):.2f}, {runs} runs)"
            )


if __name__ == "__main__":
    main()
