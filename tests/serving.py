"""Starts a real server process.

with running_server("--models", folder) as server:
    Client(server.address)
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest
from msgspec.structs import replace

from inkdigit_engine import model_file
from inkdigit_engine.catalog import BUILT_IN

SERVE = [sys.executable, "-m", "inkdigit", "serve"]
PATIENCE = 120

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc or POSIX signals")


@dataclass
class Server:
    process: subprocess.Popen
    log_file: Path
    address: str = ""
    url: str = ""
    """Such as http://127.0.0.1:8000, with no slash at the end."""

    @property
    def port(self):
        return int(self.address.rpartition(":")[2])

    @property
    def log(self):
        return self.log_file.read_text(encoding="utf-8")

    def wait_for_log(self, pattern):
        def found():
            ended = self.process.poll() is not None
            match = re.search(pattern, self.log)
            assert match or not ended, f"The server ended:\n{self.log}"
            return match

        return wait_until(found)


def wait_until(condition):
    """Return the first true value of `condition()`. The limit only keeps a fault from hanging."""
    give_up = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < give_up, "Waited in vain."
        time.sleep(0.02)
    return value


@contextmanager
def running_server(*arguments, port=0, workers=1, env=None):
    """Yield a `Server` that is listening on loopback. `arguments` are those of `serve`."""
    usual = ("--grpc-port", port, "--http-port", 0, "--workers", workers)
    command = [*SERVE, *map(str, (*usual, *arguments))]
    inherited = {name: value for name, value in os.environ.items() if "INKDIGIT_" not in name}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        log_file = Path(folder) / "server.log"
        with log_file.open("wb") as log:
            process = subprocess.Popen(command, stdout=log, stderr=log, env=inherited | (env or {}))
        try:
            server = Server(process, log_file)
            server.address = server.wait_for_log(r'Listening for gRPC on ([^\s"]+)[\s"]')[1]
            http = re.search(r'Listening for HTTP on ([^\s"]+)', server.log)
            server.url = http[1] if http else ""
            yield server
        finally:
            process.kill()
            process.wait()


def relabelled_model(path, labels):
    """Save the `latin` network under other labels, as a stand-in for a user's own model."""
    graph = model_file.parse_graph((BUILT_IN / "latin.onnx").read_bytes())
    model_file.write_spec(graph, replace(model_file.read_spec(graph), labels=tuple(labels)))
    path.write_bytes(graph.SerializeToString())
    return path


def is_running(pid):
    """Linux only. A process that has ended but not been collected does not count."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False
