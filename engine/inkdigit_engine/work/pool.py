"""Runs jobs on worker processes, in batches."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeAlias

from inkdigit_engine.limits import MAX_IMAGE_SECONDS
from inkdigit_engine.result import Cause, Failure
from inkdigit_engine.work.batching import Job, Piece, Waiting, take_batch
from inkdigit_engine.work.items import Answer, Item
from inkdigit_engine.work.runners import Crash, Hang, InProcess, Worker, WorkerError
from inkdigit_engine.work.task import Task

log = logging.getLogger(__name__)

Runner: TypeAlias = InProcess | Worker

# About what a worker takes to start, so a job too small to gain from workers never pays for them.
_WORTH_WORKERS_SECONDS = 0.3
_CRASHED = Failure(Cause.UNREADABLE, "Reading this image crashed. Save it again as PNG or JPEG.")


class Pool:
    """Safe to share between threads.

    A `lazy` pool works in this process until there is enough to do, and then until its
    first worker is ready. Any other waits for its workers, and reads no image itself.
    """

    def __init__(
        self,
        workers: int,
        *,
        lazy: bool = False,
        seconds: float = MAX_IMAGE_SECONDS,
        on_batch: Callable[[int, float], None] | None = None,
    ) -> None:
        """`on_batch` is told how many images each batch had, and how many seconds it took."""
        self.workers = [Worker(seconds) for _ in range(workers)]
        self._on_batch = on_batch
        self._slow_went_last = False
        self._threads = ThreadPoolExecutor(workers + 1, thread_name_prefix="inkdigit")
        self._lock = threading.Lock()
        self._waiting: Waiting = {}
        self._closed = False
        self._local = InProcess() if lazy else None
        self._local_seconds = 0.0
        self._idle: list[Runner] = [self._local] if self._local else [*self.workers]
        self._unstarted = self.workers if lazy else []
        try:
            list(self._threads.map(Worker.start, [] if lazy else self.workers))
        except BaseException:
            self.close()
            raise

    def submit(
        self, task: Task[Answer], items: Sequence[Item], *, inline: bool = False
    ) -> Future[list[Answer]]:
        """Queue a job. Cancelling the future drops the images not yet begun.

        A caller that is going to wait anyway passes `inline`. If a runner is free, the first
        batch is then driven by the caller's thread, which saves waking two others.
        """
        job = Job(task, items, task.question.batch_images)
        if not items:
            job.finish()
            return job.future
        runner, batch = None, []
        with self._lock:
            if self._closed:
                job.future.cancel()
                return job.future
            self._waiting[job.future] = job
            if inline and self._idle:
                runner, batch = self._idle.pop(), self._take()
            self._dispatch()
        if job.taken < len(items):
            job.future.add_done_callback(self._forget)
        if runner:
            try:
                self._run(runner, batch)
            finally:
                with self._lock:
                    self._release(runner)
                    self._dispatch()
        return job.future

    def warm_up(self) -> None:
        """Have a lazy pool start its workers now, without waiting for them."""
        with self._lock:
            if not self._closed:
                self._start_workers()

    def close(self) -> None:
        """Cancel what is unfinished, and end the workers."""
        with self._lock:
            self._closed = True
            waiting, self._waiting = self._waiting, {}
        for future in waiting:
            future.cancel()
        for worker in self.workers:
            worker.close()
        self._threads.shutdown()

    def _forget(self, future: Future[list[Any]]) -> None:
        # Looked up without the lock first: a job that ran has long left the queue.
        if future in self._waiting:
            with self._lock:
                self._waiting.pop(future, None)

    def _take(self) -> list[Piece]:
        """Quick jobs wait for one batch of photos or pages, however many are ahead of them."""
        batch = take_batch(self._waiting, quick_first=self._slow_went_last)
        self._slow_went_last = bool(batch) and batch[0].job.slow
        return batch

    def _dispatch(self) -> None:
        while self._idle and self._waiting:
            self._threads.submit(self._work, self._idle.pop(), self._take())
        if self._unstarted and self._waiting and self._local_seconds > _WORTH_WORKERS_SECONDS:
            self._start_workers()

    def _start_workers(self) -> None:
        for worker in self._unstarted:
            self._threads.submit(self._enlist, worker)
        self._unstarted = []

    def _enlist(self, worker: Worker) -> None:
        try:
            worker.start()
        except WorkerError as error:
            if not self._closed:
                log.warning("%s Going on without it.", error)
            return
        with self._lock:
            self._idle = [runner for runner in self._idle if runner is not self._local]
            self._local = None
            self._release(worker)
            self._dispatch()

    def _release(self, runner: Runner) -> None:
        if self._in_service(runner):
            self._idle.append(runner)

    def _in_service(self, runner: Runner) -> bool:
        return isinstance(runner, Worker) or runner is self._local

    def _work(self, runner: Runner, batch: list[Piece]) -> None:
        while batch:
            self._run(runner, batch)
            with self._lock:
                self._dispatch()
                batch = self._take() if self._in_service(runner) else []
                if not batch:
                    self._release(runner)

    def _run(self, runner: Runner, batch: list[Piece]) -> None:
        began = time.perf_counter()
        items = [item for piece in batch for item in piece.items]
        try:
            results = _run_guarded(runner, batch[0].job.task, items)
        except BaseException as error:
            for piece in batch:
                if isinstance(error, Exception) and not self._closed:
                    piece.job.finish(error)
                else:
                    piece.job.future.cancel()
            if not isinstance(error, Exception):
                raise
            return
        seconds = time.perf_counter() - began
        if runner is self._local:
            self._local_seconds += seconds
        if self._on_batch:
            self._on_batch(len(items), seconds)
        offset, complete = 0, []
        with self._lock:
            for piece in batch:
                end = offset + len(piece.items)
                if piece.job.record(piece.start, results[offset:end]):
                    complete.append(piece.job)
                offset = end
        for job in complete:
            job.finish()


def _run_guarded(runner: Runner, task: Task[Answer], items: list[Item]) -> list[Answer]:
    """After a crash, try each image alone: only one that crashes a second time fails."""
    try:
        return runner.run(task, items)
    except Crash as crash:
        if isinstance(crash, Hang) and len(items) == 1:
            return [task.failed(_too_slow(crash))]
        return [_run_alone(runner, task, item) for item in items]


def _run_alone(runner: Runner, task: Task[Answer], item: Item) -> Answer:
    try:
        return runner.run(task, [item])[0]
    except Hang as hang:
        return task.failed(_too_slow(hang))
    except Crash:
        return task.failed(_CRASHED)


def _too_slow(hang: Hang) -> Failure:
    return Failure(
        Cause.UNREADABLE,
        f"Reading this file took over {hang}. Save it again as PNG or JPEG, a page to a file.",
    )
