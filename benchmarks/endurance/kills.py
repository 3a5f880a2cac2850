"""`kill -9` in the middle of a folder run."""

import csv
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from benchmarks.endurance import rig
from benchmarks.processes import family
from tests.serving import Server, running_server, wait_until

_FILES = 50_000


def worker(scale: float) -> str:
    with running_server() as only:
        return _folder_run([only], lambda: family(only.process.pid)[1].kill(), scale)


def server(scale: float) -> str:
    with running_server() as first, running_server() as second:
        return _folder_run([first, second], first.process.kill, scale)


def _folder_run(servers: list[Server], kill: Callable[[], None], scale: float) -> str:
    """Calls `kill` once the first server has answered for a tenth of the files."""
    count, images = round(_FILES * scale), rig.tiles()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in").mkdir()
        expected = []
        for number in range(count):
            Path(folder, name := f"in/{number}.png").write_bytes(images[number % len(images)])
            expected.append((name, str(number % 10)))
        addresses = ",".join(each.address for each in servers)
        command = [sys.executable, "-m", "inkdigit", "classify", "in", "-o", "out.csv"]
        start = time.perf_counter()
        run = subprocess.Popen(
            [*command, "--server", addresses], cwd=folder, stderr=subprocess.PIPE
        )
        try:
            wait_until(lambda: run.poll() is not None or _answered(servers[0]) >= count / 10)
            answered = sum(map(_answered, servers))
            kill()
            said = run.communicate(timeout=120 + count / 500)[1].decode()
        finally:
            run.kill()
        seconds = time.perf_counter() - start
        rig.verdict(said, the_run_succeeds=run.returncode == 0)
        with Path(folder, "out.csv").open(encoding="utf-8-sig", newline="") as output:
            rows = [(row["path"], row["label"]) for row in csv.DictReader(output)]
    return rig.verdict(
        f"Killed after {answered:,} of {count:,} files. {len(rows):,} rows, in {seconds:.0f} s.",
        it_was_killed_midway=answered < count,
        every_file_is_there_once_and_right=sorted(rows) == sorted(expected),
    )


def _answered(server: Server) -> int:
    with build_opener(ProxyHandler({})).open(f"{server.url}/metrics") as reply:
        found = re.search(rb"^inkdigit_batch_images_sum (\S+)", reply.read(), re.MULTILINE)
    return round(float(found[1])) if found else 0
