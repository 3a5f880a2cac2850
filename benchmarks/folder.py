"""Times a folder of 28x28 PNGs into a CSV, from the command's start to its end.

python -m benchmarks.folder --data DATA

Every row of the output is checked. Memory is the peak sum of the command's and its workers'
resident sets, and the files are in the system's cache.
"""

import csv
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import click

from benchmarks.choosing import chosen
from benchmarks.peers import faces, images
from benchmarks.peers.cache import CACHE_OPTION, baseline_network
from benchmarks.peers.contestants import Form, contestants, running
from benchmarks.peers.hosted.readers import NO_DIGIT
from benchmarks.peers.measuring import Material, first_answer, material, timed
from benchmarks.peers.rows import BATCH
from benchmarks.processes import on_cores, run_measured, spread, two_cores

CASES = {
    "plain": "A plain Pillow and onnxruntime loop",
    "one-core": "inkdigit on one core",
    "two-cores": "inkdigit on two cores",
    "server": "Through a server on the other core",
}
CAPACITY = "What that server can do"
RATIOS = [
    ("Two cores over the plain loop (target 5)", "two-cores", "plain"),
    ("One core over the plain loop", "one-core", "plain"),
    ("Two cores over one (target 1.8)", "two-cores", "one-core"),
    ("--server over what the server can do (target 0.8)", "server", CAPACITY),
]
_CAPACITY_SECONDS = 2


@dataclass(frozen=True)
class Job:
    folder: Path
    files: int
    given: Material
    network: str
    cache: Path

    @property
    def output(self) -> Path:
        return self.folder.with_suffix(".csv")

    def fill(self) -> None:
        """All go in one folder, which is the hardest case for sorting."""
        self.folder.mkdir()
        contents = self.given.images.contents
        for number in range(self.files):
            (self.folder / f"{number}.png").write_bytes(contents[number % len(contents)])

    def classify(self, cores: Sequence[int], *options: str | Path) -> tuple[float, float]:
        command = ["inkdigit", "classify", self.folder, "--output", self.output, *options]
        return self.run(command, cores, Form.OURS)

    def run(
        self, module: Sequence[object], cores: Sequence[int], form: Form
    ) -> tuple[float, float]:
        """Return the files a second and the MiB."""
        with on_cores(*cores):
            seconds, peak = run_measured(module)
        self._check(self.given.answers[form])
        return self.files / seconds, peak

    def _check(self, answers: Sequence[int]) -> None:
        with self.output.open(encoding="utf-8-sig", newline="") as file:
            rows = csv.DictReader(file)
            found = sorted((int(Path(r["path"]).stem), int(r["value"] or NO_DIGIT)) for r in rows)
        if found != [(number, answers[number % len(answers)]) for number in range(self.files)]:
            raise click.ClickException("The output does not have every file once, with its digit.")


def measured(job: Job, case: str) -> dict[str, tuple[float, float]]:
    both = first, second = two_cores()
    job.output.unlink(missing_ok=True)
    match case:
        case "plain":
            loop = ["benchmarks.peers.hosted.plain_loop", job.network, job.folder, job.output]
            return {case: job.run(loop, [first], Form.USUAL)}
        case "one-core" | "two-cores":
            return {case: job.classify([first] if case == "one-core" else both)}
    with running(contestants()[0], job.cache, first) as server, on_cores(second):
        first_answer(server, job.given.images.contents[0])
        most = timed(0, server, faces.CLASSIFY, BATCH, job.given, _CAPACITY_SECONDS)
        return {
            case: job.classify([second], "--server", f"127.0.0.1:{server.place.grpc_port}"),
            CAPACITY: (most.images_per_second, most.resident_mib),
        }


@click.command(help=__doc__)
@images.DATA_OPTION
@images.TILES_OPTION
@click.option("--files", type=click.IntRange(1), default=100_000, show_default=True)
@click.option("--cases", default="*", help=f"With commas and *, of: {', '.join(CASES)}.")
@click.option("--repeats", type=click.IntRange(1), default=3, show_default=True)
@CACHE_OPTION
def main(
    data: Path, own_tiles: Path | None, files: int, cases: str, repeats: int, cache: Path
) -> None:
    order = chosen(cases, list(CASES))
    network = str(baseline_network(cache, data))
    rates, sizes = defaultdict(list), defaultdict(list)
    with tempfile.TemporaryDirectory() as temporary:
        given = material(images.tiles(data, own_tiles), network)
        job = Job(Path(temporary, "images"), files, given, network, cache)
        job.fill()
        for _ in range(repeats):
            for case in order:
                for name, (rate, mib) in measured(job, case).items():
                    rates[name].append(rate)
                    sizes[name].append(mib)
            order.reverse()
    for name, values in rates.items():
        speed = spread(values, ",.0f")
        click.echo(f"{CASES.get(name, name)}: {speed} files a second, {max(sizes[name]):.0f} MiB")
    for title, upper, lower in RATIOS:
        if upper in rates and lower in rates:
            ratios = [a / b for a, b in zip(rates[upper], rates[lower], strict=True)]
            click.echo(f"{title}: {spread(ratios)}")


if __name__ == "__main__":
    main()
