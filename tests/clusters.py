"""Starts a real Ray cluster of two nodes, each with one core, on loopback.

with running_cluster(os.environ) as cluster:
    subprocess.run([..., "--ray", cluster.address], env=cluster.env)
"""

import json
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from inkdigit.cluster.session import private_environment, private_node


@dataclass
class Cluster:
    env: dict
    """What a process needs to join."""
    address: str
    second_node: list
    """The ids of the processes that the node started with."""

    def second_node_processes(self):
        found = []
        for pid in self.second_node:
            with suppress(psutil.NoSuchProcess):
                found += [process := psutil.Process(pid), *process.children(recursive=True)]
        return found

    def kill_second_node(self):
        for process in self.second_node_processes():
            with suppress(psutil.NoSuchProcess):
                process.kill()


@contextmanager
def running_cluster(env):
    # Not pytest's folder, whose path is too long for Ray's sockets.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        yield from _running({**env, **private_environment(), "RAY_TMPDIR": folder})


def _running(env):
    # In a process of its own, because Ray reads its settings as it is imported.
    with subprocess.Popen(
        [sys.executable, "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=env,
        cwd=Path(__file__).parents[1],
    ) as process:
        yield Cluster(env, *json.loads(process.stdout.readline()))


def _serve_until_input_ends():
    import ray.cluster_utils

    cluster = ray.cluster_utils.Cluster()
    with private_node(1) as settings:
        cluster.add_node(**settings)
        second = cluster.add_node(**settings)
    pids = [each.process.pid for kind in second.all_processes.values() for each in kind]
    print(json.dumps([cluster.address, pids]), flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    _serve_until_input_ends()
