"""The two things that a peer can host."""

from collections.abc import Callable, Sequence

ENGINE = "engine"
NO_DIGIT = -1
READER_VARIABLE = "PEER_READER"

Reader = Callable[[Sequence[bytes]], list[int]]


def load_reader(name: str) -> Reader:
    """`name` is `ENGINE`, or the file of the baseline's network."""
    if name != ENGINE:
        from benchmarks.peers.hosted.baseline import Baseline

        return Baseline(name)
    from inkdigit_engine.catalog import Catalog

    classify = Catalog().get().classify
    return lambda images: [NO_DIGIT if r.value is None else r.value for r in classify(images)]
