import itertools
import queue
import threading
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inkdigit_engine.work.items import BATCH_BYTES, BATCH_IMAGES
from inkdigit_engine.work.pipeline import WINDOW_BYTES, Pipeline
from tests.serving import wait_until


def echo(batch):
    future = Future()
    future.set_result(batch)
    return future


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.integers(0, 2 * BATCH_BYTES), max_size=40), st.integers(1, 4), st.integers(1, 9))
def test_every_item_comes_back_in_order_in_batches_within_the_limits(sizes, window, most):
    with ThreadPoolExecutor(3) as threads:
        pipeline = Pipeline(
            sizes, int, lambda batch: threads.submit(list, batch), window=window, batch_items=most
        )
        batches = list(pipeline)
    assert [size for batch in batches for size in batch] == sizes
    assert all(len(b) == 1 or (len(b) <= most and sum(b) <= BATCH_BYTES) for b in batches)


@pytest.mark.parametrize(("size", "most_ahead"), [(1, 5 * BATCH_IMAGES), (WINDOW_BYTES, 3)])
def test_an_endless_source_is_read_only_a_window_ahead(size, most_ahead):
    counter, taken = itertools.count(), 0
    source = (number for number in counter)
    for batch in itertools.islice(Pipeline(source, lambda _: size, echo, window=3), 50):
        taken += len(batch)
    assert next(counter) - taken <= most_ahead


def test_results_arrive_while_the_source_waits_for_them():
    source = queue.Queue()
    source.put(0)
    seen = []
    for (number,) in Pipeline(iter(source.get, 5), int, echo, window=3):
        seen.append(number)
        source.put(number + 1)
    assert seen == [0, 1, 2, 3, 4]


def test_an_error_of_the_source_comes_after_the_results_before_it():
    seen = []
    with pytest.raises(ZeroDivisionError):
        for batch in Pipeline((6 // n for n in (1, 2, 0, 3)), int, echo, window=3):
            seen += batch
    assert seen == [6, 3]


def test_an_error_of_start_comes_after_the_results_before_it():
    seen = []
    pipeline = Pipeline([1, 2, 0, 3], int, lambda b: echo(6 // b[0]), window=3, batch_items=1)
    with pytest.raises(ZeroDivisionError):
        for outcome in pipeline:
            seen.append(outcome)
    assert seen == [6, 3]


def test_a_refused_batch_is_tried_again_after_the_work_before_it():
    first = Future()

    def start(batch):
        if batch == [1]:
            return first
        if not first.done():
            first.set_result([1])
            raise BlockingIOError
        return echo(batch)

    assert list(Pipeline([1, 2, 3], int, start, window=3, batch_items=1)) == [[1], [2], [3]]


def test_closing_cancels_the_work_and_wakes_the_reader():
    futures = []

    def start(_):
        futures.append(Future())
        return futures[-1]

    pipeline = Pipeline(itertools.repeat(1), int, start, window=2)
    threading.Thread(
        target=lambda: wait_until(lambda: len(futures) == 2) and pipeline.close()
    ).start()
    with pytest.raises(CancelledError):
        list(pipeline)
    assert [future.cancelled() for future in futures] == [True, True]
