import copy
import os
import signal
import sys
from contextlib import closing

import psutil
import pytest

from inkdigit_engine.classifier import Classifier
from inkdigit_engine.reading.reader import Reader
from inkdigit_engine.result import Cause
from inkdigit_engine.work.pool import Pool
from inkdigit_engine.work.questions import Classify
from inkdigit_engine.work.runners import WorkerError
from inkdigit_engine.work.task import Task
from tests.drawing import draw_digit, encode
from tests.serving import linux_only, relabelled_model, wait_until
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


def test_an_image_that_hangs_the_worker_costs_only_itself(task, traps):
    with closing(Pool(1, seconds=1.5)) as pool:
        three, hung, seven = pool.submit(task, [THREE, traps.gate().image, SEVEN]).result()
    assert (three.label, seven.label) == ("3", "7")
    assert "took over 1.5 seconds" in hung.error.message


def test_a_small_job_waits_for_one_photo_however_many_are_ahead(pool, task, traps):
    order = []
    with traps.gate() as gate:
        jobs = [[gate.image + bytes(300_000)], *[[SEVEN + bytes(300_000)]] * 3, [THREE]]
        futures = [pool.submit(task, images) for images in jobs]
        for number, future in enumerate(futures):
            future.add_done_callback(lambda _, number=number: order.append(number))
    wait_until(lambda: len(order) == 5)
    assert order == [0, 4, 1, 2, 3]


def worker_process(pool, task, traps):
    pool.submit(task, [SEVEN]).result()
    return psutil.Process(traps.batches()[-1]["pid"])


def test_a_worker_lets_go_of_the_models_that_its_parent_has(pool, task, traps):
    def swap(times):
        for _ in range(times):
            model = Reader(copy.copy(task.model.characters))
            assert labels(pool.submit(Task(model, Classify()), [SEVEN])) == ["7"]
        return worker_process(pool, task, traps).memory_info().rss

    before = swap(5)
    assert swap(30) - before < 10 * len(task.model.characters.content)


def test_a_workers_memory_does_not_follow_the_largest_job(pool, task, traps):
    tile = encode(draw_digit(7, 28))
    pool.submit(task, [tile] * 256).result()
    before = worker_process(pool, task, traps).memory_info().rss
    pool.submit(task, [tile] * 5000).result()
    assert worker_process(pool, task, traps).memory_info().rss - before < 5 * 2**20


@linux_only
def test_a_worker_starts_no_thread_pool_sized_by_the_host(pool, task, traps):
    pool.submit(task, [encode(draw_digit(7, 1500))]).result()
    # Its own two: one answers, and one looks out for the parent's death.
    assert worker_process(pool, task, traps).num_threads() == 2
