"""The two places where a batch can run: this process, or a worker process."""

import itertools
import logging
import math
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from functools import cache
from typing import Any, cast
from weakref import WeakKeyDictionary

import msgspec

from inkdigit_engine.errors import InkdigitError
from inkdigit_engine.limits import MAX_IMAGE_SECONDS
from inkdigit_engine.work.items import Answer, Item
from inkdigit_engine.work.orders import Inspect, ModelFile, Order, Verdict, receive, send
from inkdigit_engine.work.questions import AnyQuestion
from inkdigit_engine.work.task import Stored, Task

log = logging.getLogger(__name__)

# A worker is one core's worth. These libraries would each start a thread for every core.
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}
_WATCH_SECONDS = 0.5


class WorkerError(InkdigitError):
    """A worker process can't be started."""


class Crash(Exception):
    """A batch ended without results. The runner is still usable."""


class Hang(Crash):
    """A batch was given up because it took too long."""


class InProcess:
    def run(self, task: Task[Answer], items: list[Item]) -> list[Answer]:
        try:
            return task.run(items)
        except Exception as error:
            log.exception("A batch failed.")
            raise Crash from error


class Worker:
    """A process that runs one batch at a time, and is replaced when it dies or hangs.

    It is a fresh interpreter. A fork would hang in gRPC's locks, and multiprocessing's
    spawn would run the user's script again.
    """

    def __init__(self, seconds: float = MAX_IMAGE_SECONDS) -> None:
        self.starts = 0
        self._seconds = seconds
        self._process: subprocess.Popen[bytes] | None = None
        self._slots: WeakKeyDictionary[Stored, int] = WeakKeyDictionary()
        self._filled_slots = 0
        self._numbers = itertools.count()
        # A new list for each exchange, so that the watcher never charges one for another.
        self._seconds_left = [math.inf]
        self._closed = False
        self._lock = threading.Lock()

    def start(self) -> None:
        """Return once the process is ready for work."""
        self._stop()
        with self._lock:
            if self._closed:
                raise WorkerError("The workers have been stopped.")
            self._process = _spawn()
        self.starts += 1
        self._slots.clear()
        self._filled_slots = 0
        threading.Thread(target=self._watch, args=[self._process], daemon=True).start()
        try:
            self._exchange(b"", math.inf)
        except Crash as crash:
            raise WorkerError(f"A worker process can't start: it ended with {crash}.") from None

    def run(self, task: Task[Answer], items: list[Item]) -> list[Answer]:
        self._revive()
        model, question = task.model, cast(AnyQuestion, task.question)
        load: dict[int, ModelFile] = {}
        characters = self._slot(model.characters, load)
        lines = self._slot(model.lines, load) if model.lines else None
        keep = None
        if len(self._slots) < self._filled_slots:
            keep = list(self._slots.values())
            self._filled_slots = len(keep)
        order = msgspec.msgpack.encode(Order(characters, lines, question, items, load, keep))
        reply = self._exchange(order, self._seconds * question.patience)
        return _decoder(question.answer_type).decode(reply)

    def inspect(self, name: str, content: bytes, *, trial: bool = True) -> Verdict:
        """Find out what a model file is, at no risk to this process."""
        self._revive()
        order = msgspec.msgpack.encode(Inspect(ModelFile(name, content), trial))
        try:
            reply = self._exchange(order, self._seconds)
        except Hang:
            return Verdict(fault="its trial run did not finish in time.")
        except Crash as crash:
            return Verdict(fault=f"its trial run crashed, with {crash}.")
        return msgspec.msgpack.decode(reply, type=Verdict)

    def close(self) -> None:
        """End the process for good, even in the middle of a batch. Safe from any thread."""
        with self._lock:
            self._closed = True
        self._stop()

    def _revive(self) -> None:
        if self._process is None or self._process.returncode is not None:
            self.start()

    def _slot(self, model: Stored, load: dict[int, ModelFile]) -> int:
        slot = self._slots.get(model)
        if slot is None:
            slot = self._slots[model] = next(self._numbers)
            self._filled_slots += 1
            load[slot] = ModelFile(model.info.name, model.content)
        return slot

    def _watch(self, process: "subprocess.Popen[bytes]") -> None:
        # Counts its own naps and not the clock, so that Ctrl-Z or a paused machine is no hang.
        while process.poll() is None:
            left = self._seconds_left
            time.sleep(_WATCH_SECONDS)
            if left is self._seconds_left:
                left[0] -= _WATCH_SECONDS
                if left[0] <= 0:
                    process.kill()
                    return

    def _exchange(self, message: bytes, seconds: float) -> bytes:
        process = self._process
        assert process and process.stdin and process.stdout
        self._seconds_left = left = [seconds]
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
            if left[0] <= 0:
                log.warning("Worker %d was ended after %g seconds.", process.pid, seconds)
                raise Hang(f"{seconds:g} seconds") from error
            if not self._closed:
                log.warning("Worker %d ended with status %s.", process.pid, process.returncode)
            raise Crash(f"status {process.returncode}") from error
        finally:
            self._seconds_left = [math.inf]

    def _stop(self) -> None:
        if self._process:
            with suppress(OSError), self._process:
                self._process.kill()


@cache
def _decoder(answer_type: Any) -> msgspec.msgpack.Decoder[list[Any]]:
    return msgspec.msgpack.Decoder(list[answer_type])


def _spawn() -> "subprocess.Popen[bytes]":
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
