"""The servers that are compared, and how each is started and stopped."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from pathlib import Path

from benchmarks.peers import faces
from benchmarks.peers.cache import peer_environment, site_packages, triton_home
from benchmarks.peers.faces import Face
from benchmarks.peers.hosted.readers import ENGINE, READER_VARIABLE
from benchmarks.processes import on_cores
from inkdigit_engine.model_names import DEFAULT_MODEL

_HOSTED = Path(__file__).with_name("hosted")
_ROOT = Path(__file__).parents[2]


class Form(StrEnum):
    OURS = "inkdigit"
    USUAL = "as its users would"
    HOSTING = "hosting our engine"
    EMPTY = "does nothing"


@dataclass(frozen=True)
class Place:
    cache: Path
    scratch: Path
    grpc_port: int
    http_port: int


Launch = tuple[list[object], dict[str, str]]
"""A command, and what it adds to the environment."""


@dataclass(frozen=True)
class Contestant:
    name: str
    form: Form
    launch: Callable[[Place], Launch]
    faces: tuple[Face, ...]
    gathers: bool | None = None
    """Set for a server whose dynamic batching must be on or off: each runs where it does best."""


def _inkdigit(place: Place) -> Launch:
    ports = ["--grpc-port", place.grpc_port, "--http-port", place.http_port]
    return [sys.executable, "-m", "inkdigit", "serve", *ports], {}


def _empty(place: Place) -> Launch:
    return [sys.executable, _HOSTED / "empty_server.py", f"127.0.0.1:{place.grpc_port}"], {}


def _triton(place: Place, reader: str) -> Launch:
    environment = peer_environment(place.cache, "nvidia-pytriton")
    home, model = triton_home(environment), place.scratch / "models" / DEFAULT_MODEL
    (model / "1").mkdir(parents=True)
    shutil.copy(_HOSTED / "triton_model.py", model / "1/model.py")
    shutil.copy(_HOSTED / "config.pbtxt", model)
    options = {
        "model-repository": model.parent,
        "backend-directory": home / "backends",
        "grpc-address": "127.0.0.1",
        "grpc-port": place.grpc_port,
        "http-address": "127.0.0.1",
        "http-port": place.http_port,
        # More than are in flight. With the default of 8, it crashed under a busy stream.
        "grpc-infer-allocation-pool-size": 256,
        # The rest spare it work that it needs for neither one core nor this model.
        "http-thread-count": 1,
        "allow-metrics": "false",
        "pinned-memory-pool-byte-size": 0,
        "log-info": "false",
        # Room for the photos, so that it need not grow while it is timed.
        "backend-config": f"python,shm-default-byte-size={2**26}",
    }
    flags = [f"--{name}={value}" for name, value in options.items()]
    # Its Python backend embeds an interpreter, and takes the environment of the first on PATH.
    python = {
        "PATH": os.pathsep.join([str(environment / "bin"), *os.get_exec_path()]),
        "LD_LIBRARY_PATH": sysconfig.get_config_var("LIBDIR"),
    }
    command = [home / "bin/tritonserver", "--disable-auto-complete-config", *flags]
    return command, python | _hosting(environment, reader)


def _mosec(place: Place, reader: str, batch: int) -> Launch:
    environment = peer_environment(place.cache, "mosec")
    command = [
        *(environment / "bin/python", "-m", "benchmarks.peers.hosted.mosec_server"),
        *("--address", "127.0.0.1", "--port", place.http_port, "--path", place.scratch / "ipc"),
        *("--timeout", 60_000, "--log-level", "error"),
    ]
    return command, {"PEER_BATCH": str(batch)} | _hosting(environment, reader)


def _hosting(environment: Path, reader: str) -> dict[str, str]:
    ours = sys.path if reader == ENGINE else []
    paths = [_ROOT, site_packages(environment), *ours]
    return {READER_VARIABLE: reader, "PYTHONPATH": os.pathsep.join(map(str, paths))}


def contestants(network: str = "") -> list[Contestant]:
    """`network` is the baseline's file, which only starting the usual form needs."""
    ours = (faces.CLASSIFY, faces.CLASSIFY_STREAM, faces.HTTP, faces.INFER, faces.INFER_REST)
    standard = (faces.INFER, faces.INFER_STREAM, faces.INFER_REST)
    found = [Contestant("inkdigit", Form.OURS, _inkdigit, ours)]
    for suffix, form, reader in (("", Form.USUAL, network), ("+engine", Form.HOSTING, ENGINE)):
        # Batches of 32 fill at once with 64 in flight, so mosec never sits out its wait.
        gathering, direct = (partial(_mosec, reader=reader, batch=size) for size in (32, 1))
        plain = (faces.MOSEC_HTTP1,)
        found += [
            Contestant(f"triton{suffix}", form, partial(_triton, reader=reader), standard),
            Contestant(f"mosec{suffix}", form, gathering, (*plain, faces.MOSEC_HTTP2), True),
            Contestant(f"mosec-unbatched{suffix}", form, direct, plain, False),
        ]
    return [*found, Contestant("empty", Form.EMPTY, _empty, (faces.CLASSIFY,))]


@dataclass(frozen=True)
class Running:
    contestant: Contestant
    place: Place
    process: subprocess.Popen[bytes]
    started: float

    def port(self, face: Face) -> int:
        return self.place.http_port if face.protocol == "HTTP" else self.place.grpc_port

    def log(self) -> str:
        return (self.place.scratch / "log").read_text(errors="replace")[-3000:]


@contextmanager
def running(contestant: Contestant, cache: Path, core: int) -> Iterator[Running]:
    """Start a server on one core and on loopback. It may not be listening yet."""
    with tempfile.TemporaryDirectory() as scratch, Path(scratch, "log").open("wb") as log:
        place = Place(cache, Path(scratch), *_free_ports())
        command, added = contestant.launch(place)
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("INKDIGIT_")}
        started = time.perf_counter()
        with on_cores(core):
            process = subprocess.Popen(
                list(map(str, command)),
                env=inherited | added,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        try:
            yield Running(contestant, place, process, started)
        finally:
            # A kill alone would leave Triton's shared memory behind.
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(10)
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def _free_ports() -> tuple[int, int]:
    address = ("127.0.0.1", 0)
    with socket.create_server(address) as first, socket.create_server(address) as second:
        return first.getsockname()[1], second.getsockname()[1]
