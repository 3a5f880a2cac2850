from hypothesis import given, settings
from hypothesis import strategies as st

from inkdigit_engine.work.batching import Job, take_batch
from inkdigit_engine.work.items import BATCH_BYTES, BATCH_IMAGES, File

PHOTO = File(b"photo", 3_000_000)
TILE = File(b"tile", 300)


def queue_of(*jobs):
    return {job.future: job for job in jobs}


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(
        st.tuples(st.sampled_from("ab"), st.integers(1, 300), st.sampled_from([0, 3000, 10**5])),
        max_size=5,
    )
)
def test_each_job_gets_its_own_answers_from_bounded_batches_of_one_task(shapes):
    jobs = [
        Job(task, [File(b"%d/%d" % (number, index), size) for index in range(count)])
        for number, (task, count, size) in enumerate(shapes)
    ]
    waiting = queue_of(*jobs)
    batches = list(iter(lambda: take_batch(waiting), []))
    for batch in reversed(batches):
        items = [item for piece in batch for item in piece.items]
        assert len({piece.job.task for piece in batch}) == 1
        assert len(items) <= BATCH_IMAGES
        assert sum(item.size for item in items) <= BATCH_BYTES
        for piece in batch:
            if piece.job.record(piece.start, piece.items):
                piece.job.finish()
    assert [job.future.result(0) for job in jobs] == [job.items for job in jobs]


def test_a_small_job_gets_its_turn_between_the_photos_of_a_large_one():
    waiting = queue_of(Job("task", [PHOTO] * 3), Job("task", [TILE]))
    order = [take_batch(waiting)[0].items for _ in range(4)]
    assert order == [[PHOTO], [TILE], [PHOTO], [PHOTO]]
