"""The two places where a batch can run: this process, or a worker process."""

import logging
import os
import subprocess
import sys
import threading
from contextlib import suppress
from functools import cache, partial
from typing import IO, Any, Generic, cast

import msgspec
from msgspec import Struct

from inkdigit_engine.errors import InkdigitError
from inkdigit_engine.model import Model
from inkdigit_engine.reading.reader import Reader
from inkdigit_engine.result import Failure
from inkdigit_engine.work.items import Answer, Item, answer_items
from inkdigit_engine.work.questions import AnyQuestion, Question

log = logging.getLogger(__name__)

# A worker is one core's worth. These libraries would each start a thread for every core.
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}
_LENGTH_BYTES = 8


class WorkerError(InkdigitError):
    """A worker process can't be started."""


class Crash(Exception):
    """A batch ended without results. The runner is still usable."""


class Task(Struct, Generic[Answer], frozen=True):
    """What to do with a batch. Images share a batch only if their tasks are equal."""

    model: Reader
    question: Question[Answer]

    def run(self, items: list[Item]) -> list[Answer]:
        return answer_items(items, partial(self.question.answer, self.model), self.failed)

    def failed(self, failure: Failure) -> Answer:
        return self.question.failed(failure, self.model.info)


class ModelFile(Struct, array_like=True):
    name: str
    content: bytes | None
    """None if the worker already has it."""


class Order(Struct, array_like=True):
    """A task and its batch, as they cross the pipe to a worker."""

    characters: ModelFile
    lines: ModelFile | None
    question: AnyQuestion
    items: list[Item]


class InProcess:
    def run(self, task: Task[Answer], items: list[Item]) -> list[Answer]:
        try:
            return task.run(items)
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

    def run(self, task: Task[Answer], items: list[Item]) -> list[Answer]:
        if self._process is None or self._process.poll() is not None:
            self.start()
        model, question = task.model, cast(AnyQuestion, task.question)
        lines = self._file(model.lines) if model.lines else None
        order = msgspec.msgpack.encode(Order(self._file(model.characters), lines, question, items))
        return _decoder(question.answer_type).decode(self._exchange(order))

    def close(self) -> None:
        """End the process for good, even in the middle of a batch. Safe from any thread."""
        with self._lock:
            self._closed = True
        self._stop()

    def _file(self, model: Model) -> ModelFile:
        name, version = model.info.name, model.info.version
        content = None if self._versions.get(name) == version else model.content
        self._versions[name] = version
        return ModelFile(name, content)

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


@cache
def _decoder(answer_type: Any) -> msgspec.msgpack.Decoder[list[Any]]:
    return msgspec.msgpack.Decoder(list[answer_type])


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
