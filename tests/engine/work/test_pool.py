import os
import signal
import sys
from contextlib import closing

import pytest

from inkdigit_engine.classifier import Classifier
from inkdigit_engine.reading.reader import Reader
from inkdigit_engine.result import Cause
from inkdigit_engine.work.pool import Pool
from inkdigit_engine.work.questions import Classify
from inkdigit_engine.work.runners import WorkerError
from inkdigit_engine.work.task import Task
from tests.drawing import draw_digit, encode
from tests.serving import linux_only, relabelled_model
from tests.traps import CRASH, Traps

THREE, SEVEN = (encode(draw_digit(digit)) for digit in (3, 7))


@pytest.fixture(scope="module")
def task(latin):
    return Task(Reader(latin), Classify())


@pytest.fixture(scope="module")
def traps(tmp_path_factory):
    traps = Traps(tmp_path_factory.mktemp("traps"))
    with pytest.MonkeyPatch.context() as monkeypatch:
        traps.install(monkeypatch)
        yield traps


@pytest.fixture(scope="module")
def pool(traps):
    with closing(Pool(1)) as pool:
        yield pool


def labels(future):
    return [result.label for result in future.result()]


def test_a_lone_job_is_done_on_the_spot(pool, task):
    future = pool.submit(task, [SEVEN], inline=True)
    assert future.done()
    assert labels(future) == ["7"]


def test_jobs_that_arrive_while_the_worker_is_busy_share_a_batch(pool, task, traps):
    with traps.gate() as gate:
        pool.submit(task, [gate.image])
        futures = [pool.submit(task, [image]) for image in (THREE, SEVEN, THREE)]
    assert [labels(future) for future in futures] == [["3"], ["7"], ["3"]]
    assert traps.batches()[-1]["images"] == 3


def test_a_cancelled_job_is_never_run(pool, task, traps):
    with traps.gate() as gate:
        pool.submit(task, [gate.image])
        pool.submit(task, [THREE] * 5).cancel()
        kept = pool.submit(task, [SEVEN])
    assert labels(kept) == ["7"]
    assert traps.batches()[-1]["images"] == 1


def test_the_worker_is_given_bounded_batches_however_large_the_job(pool, task, traps):
    before = len(traps.batches())
    assert len(pool.submit(task, [b""] * 600).result()) == 600
    assert [batch["images"] for batch in traps.batches()[before:]] == [256, 256, 88]


def test_an_image_that_crashes_the_worker_costs_only_itself(pool, task):
    three, crashed, seven = pool.submit(task, [THREE, CRASH, SEVEN]).result()
    assert (three.label, crashed.error.cause, seven.label) == ("3", Cause.UNREADABLE, "7")
    assert "crashed" in crashed.error.message


@linux_only
def test_a_worker_killed_at_work_costs_no_image(pool, task, traps):
    with traps.gate() as gate:
        future = pool.submit(task, [SEVEN, gate.image])
        os.kill(gate.wait_until_held(), signal.SIGKILL)
    seven, held = future.result()
    assert seven.label == "7"
    assert "crashed" not in held.error.message


@linux_only
def test_ctrl_c_during_a_batch_does_not_give_its_answer_to_the_next_caller(pool, task, traps):
    gate = traps.gate()
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.3)
            pool.submit(task, [THREE, gate.image], inline=True)
    finally:
        signal.signal(signal.SIGALRM, previous)
        gate.release()
    assert labels(pool.submit(task, [SEVEN])) == ["7"]


def test_a_worker_uses_the_loaded_model_though_its_file_is_now_half_copied(pool, tmp_path):
    path = relabelled_model(tmp_path / "letters.onnx", "abcdefghij")
    task = Task(Reader(Classifier.from_file(path)), Classify())
    path.write_bytes(path.read_bytes()[:1000])
    assert labels(pool.submit(task, [SEVEN])) == ["h"]


def test_an_exception_in_this_process_costs_only_its_image(task, monkeypatch):
    classify = Classifier.classify

    def faulty(self, images, runners_up):
        if CRASH in images:
            raise MemoryError
        return classify(self, images, runners_up)

    monkeypatch.setattr(Classifier, "classify", faulty)
    with closing(Pool(1, lazy=True)) as pool:
        assert labels(pool.submit(task, [THREE, CRASH, SEVEN])) == ["3", None, "7"]


def test_a_pool_whose_workers_cannot_start_says_so(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "no-python"))
    with pytest.raises(WorkerError, match="can't start"):
        Pool(1)


def test_a_lazy_pool_goes_on_alone_if_workers_cannot_start(task, monkeypatch, tmp_path, caplog):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "no-python"))
    with closing(Pool(1, lazy=True)) as pool:
        while "Going on without it" not in caplog.text:
            pool.submit(task, [SEVEN] * 300).result()
        assert labels(pool.submit(task, [THREE])) == ["3"]
