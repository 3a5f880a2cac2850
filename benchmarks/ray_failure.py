"""Kills one of two Ray nodes during a folder run, and checks that every file is there once.

python -m benchmarks.ray_failure

Both nodes are on this machine, with one core each. One file in a hundred is damaged.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import click
import psutil
import pyarrow.parquet as pq

from benchmarks.many_files import LINKS_PER_FILE, fill
from tests.clusters import Cluster, running_cluster

DAMAGED_EVERY = 100
# Starting a worker takes about a second of this, and the rest is spent on images.
WORKED_SECONDS = 2.0
LONGEST_SECONDS = 600


def worked_seconds(cluster: Cluster) -> float:
    """Return the processor time of the engine's worker on the second node."""
    for process in cluster.second_node_processes():
        with suppress(psutil.Error):
            if "inkdigit_engine.work.worker_main" in process.cmdline():
                return float(process.cpu_times().user)
    return 0.0


def run_and_kill(cluster: Cluster, folder: Path, output: Path) -> None:
    command = [sys.executable, "-m", "inkdigit", "classify", str(folder), "-o", str(output)]
    start = time.monotonic()
    with subprocess.Popen([*command, "--ray", cluster.address], env=cluster.env) as run:
        try:
            while worked_seconds(cluster) < WORKED_SECONDS:
                if run.poll() is not None or time.monotonic() > start + LONGEST_SECONDS:
                    raise click.ClickException("The second node had too little to do. Add --files.")
                time.sleep(0.1)
            cluster.kill_second_node()
            killed = time.monotonic() - start
            run.wait(LONGEST_SECONDS)
        finally:
            run.kill()
    click.echo(f"Killed a node at {killed:.0f} s. The run took {time.monotonic() - start:.0f} s.")


@click.command(help=__doc__)
@click.option("--files", default=300_000, show_default=True)
def main(files: int) -> None:
    with tempfile.TemporaryDirectory() as temporary, running_cluster(os.environ) as cluster:
        folder, output = Path(temporary, "images"), Path(temporary, "results.parquet")
        fill(folder, files)
        for number in range(0, files, DAMAGED_EVERY):
            (damaged := folder / f"{number}.png").unlink()
            damaged.write_bytes(b"half copied")
        run_and_kill(cluster, folder, output)
        rows = pq.read_table(output, columns=["path", "value"]).to_pylist()
    answers = [(int(Path(row["path"]).stem), row["value"]) for row in rows]
    seen = Counter(number for number, _ in answers)
    faults = {
        "missing": sum(not seen[number] for number in range(files)),
        "repeated": sum(count > 1 for count in seen.values()),
        "with a wrong answer": sum(
            value != (number // LINKS_PER_FILE % 10 if number % DAMAGED_EVERY else None)
            for number, value in answers
        ),
    }
    counts = ", ".join(f"{count:,} {fault}" for fault, count in faults.items())
    click.echo(f"{files:,} files, {len(rows):,} rows: {counts}.")
    sys.exit(any(faults.values()))


if __name__ == "__main__":
    main()
