"""The two places where a batch can run: this process, or a worker process."""

import logging
import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import IO, Self

import msgspec
from msgspec import Struct

from inkdigit_engine.classifier import Classifier
from inkdigit_engine.errors import InkdigitError, ModelFileError
from inkdigit_engine.model_file import version_of
from inkdigit_engine.result import Result
from inkdigit_engine.work.items import Item, classify_items

log = logging.getLogger(__name__)

# A worker is one core's worth. These libraries would each start a thread for every core.
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}
_LENGTH_BYTES = 8
_RESULTS = msgspec.msgpack.Decoder(list[Result])


class WorkerError(InkdigitError):
    """A worker process can't be started."""


class Crash(Exception):
    """A batch ended without results. The runner is still usable."""


class Model(Struct, frozen=True, eq=False):
    """A loaded model with its bytes, so that workers agree whatever becomes of its file."""

    classifier: Classifier
    content: bytes

    @classmethod
    def pin(cls, classifier: Classifier, path: Path) -> Self:
        with suppress(OSError):
            content = path.read_bytes()
            if version_of(content) == classifier.info.version:
                return cls(classifier, content)
        raise ModelFileError(f"{path}: it changed after it was loaded. Start again.")


class Task(Struct, frozen=True):
    """What to do with a batch. Images share a batch only if their tasks are equal."""

    model: Model
    runners_up: int = 0


class Order(Struct, array_like=True):
    """A task and its batch, as they cross the pipe to a worker."""

    model: str
    content: bytes | None
    """The model's file, unless the worker already has it."""
    runners_up: int
    items: list[Item]


def run_batch(classifier: Classifier, runners_up: int, items: list[Item]) -> list[Result]:
    return classify_items(
        items, classifier.info, lambda images: classifier.classify(images, runners_up)
    )


class InProcess:
    def run(self, task: Task, items: list[Item]) -> list[Result]:
        try:
            return run_batch(task.model.classifier, task.runners_up, items)
        except Exception as error:
            log.exception("A batch failed.")
            raise Crash from error


class Worker:
    """A process that runs one batch at a time, and is replaced when it dies.

    It is a fresh interpreter. A fork would hang in gRPC's locks, and multiprocessing's
    spawn would run the user's script again.
    """

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._versions: dict[str, str] = {}
        self._closed = False
        self._lock = threading.Lock()

    def start(self) -> None:
        """Return once the process is ready for work."""
        self._stop()
        with self._lock:
            if self._closed:
                raise WorkerError("The workers have been stopped.")
            self._process = _spawn()
        self._versions = {}
        try:
            self._exchange(b"")
        except Crash as crash:
            raise WorkerError(f"A worker process can't start: it ended with {crash}.") from None

    def run(self, task: Task, items: list[Item]) -> list[Result]:
        if self._process is None or self._process.poll() is not None:
            self.start()
        info = task.model.classifier.info
        content = None if self._versions.get(info.name) == info.version else task.model.content
        order = msgspec.msgpack.encode(Order(info.name, content, task.runners_up, items))
        self._versions[info.name] = info.version
        return _RESULTS.decode(self._exchange(order))

    def close(self) -> None:
        """End the process for good, even in the middle of a batch. Safe from any thread."""
        with self._lock:
            self._closed = True
        self._stop()

    def _exchange(self, message: bytes) -> bytes:
        process = self._process
        assert process and process.stdin and process.stdout
        try:
            send(process.stdin, message)
            return receive(process.stdout)
        except BaseException as error:
            if isinstance(error, EOFError | OSError):
                # It is on its way out. Killing it now would hide its own exit status.
                with suppress(subprocess.TimeoutExpired):
                    process.wait(timeout=1)
            # Also after Ctrl-C: the next caller would be given the reply that was left unread.
            self._stop()
            if not isinstance(error, Exception):
                raise
            if not self._closed:
                log.warning("Worker %d ended with status %s.", process.pid, process.returncode)
            raise Crash(f"status {process.returncode}") from error

    def _stop(self) -> None:
        if self._process:
            with suppress(OSError), self._process:
                self._process.kill()


def _spawn() -> subprocess.Popen[bytes]:
    try:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "inkdigit_engine.work.worker_main"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            # Keeps the terminal's Ctrl-C away: the parent decides when its workers end.
            # Not a new session, which Linux schedules apart: on a shared core the worker
            # then ran ahead of its parent, batches never formed, and each image cost more.
            process_group=0,
        )
    except OSError as error:
        raise WorkerError(f"A worker process can't start: {error}.") from None


def send(pipe: IO[bytes], message: bytes) -> None:
    pipe.write(len(message).to_bytes(_LENGTH_BYTES))
    pipe.write(message)
    pipe.flush()


def receive(pipe: IO[bytes]) -> bytes:
    return _read_exactly(pipe, int.from_bytes(_read_exactly(pipe, _LENGTH_BYTES)))


def _read_exactly(pipe: IO[bytes], size: int) -> bytes:
    content = pipe.read(size)
    if len(content) < size:
        raise EOFError
    return content
