"""Spreads a list of files over the cluster with Ray Data, and gathers the answers."""

import logging
import os
from collections.abc import Generator, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa
import ray
import ray.data
from ray.exceptions import RayError

from inkdigit.cluster.node import Assignment, answer_block
from inkdigit.errors import ServerError
from inkdigit.stores import is_url
from inkdigit_engine.work.task import BareFile, BareModels, Models

# A task costs Ray some milliseconds, and a lost one is done again from its start.
_MOST_BATCHES_A_BLOCK = 4
_FEWEST_BLOCKS_A_CORE = 8


def shipped(model: Models) -> BareModels:
    characters, lines = model.characters, model.lines
    return BareModels(
        model.info,
        BareFile(characters.info, characters.content),
        BareFile(lines.info, lines.content) if lines else None,
    )


def answers(
    paths: Iterable[str], count: int, assignment: Assignment, cores: int | None
) -> Generator[Any, None, None]:
    """Yield an answer for each of `count` paths, in order.

    Nodes write nothing, so a task that Ray runs again after losing a node leaves no trace.
    """
    _configure(ray.data.DataContext.get_current())
    question = assignment.question
    even = count // (_FEWEST_BLOCKS_A_CORE * int(ray.cluster_resources().get("CPU", 1)))
    size = max(1, min(even, _MOST_BATCHES_A_BLOCK * question.batch_images))
    decoder = msgspec.msgpack.Decoder(list[question.answer_type])  # type: ignore[name-defined]
    try:
        # Tasks, since a lost actor's work waits for that actor to find another free core.
        results = ray.data.from_blocks(list(_blocks(paths, size))).map_batches(
            answer_block,
            fn_args=[assignment],
            batch_size=None,
            batch_format="pyarrow",
            compute=ray.data.TaskPoolStrategy(size=cores),
        )
        for block in results.iter_batches(batch_size=None, batch_format="pyarrow"):
            for row in block.to_pylist():
                if row["fault"]:
                    raise ServerError(row["fault"])
                yield from decoder.decode(row["answers"])
    except RayError as error:
        cause = str(error).strip().splitlines()[-1]
        raise ServerError(
            f"The Ray cluster failed: {cause} Check that every node runs, and has inkdigit."
        ) from None


def _blocks(paths: Iterable[str], size: int) -> Iterator[pa.Table]:
    here = str(Path.cwd())
    # As bytes, since a name need not be valid Unicode.
    names = (os.fsencode(path if is_url(path) else os.path.join(here, path)) for path in paths)  # noqa: PTH118
    while block := list(islice(names, size)):
        yield pa.table({"path": pa.array(block, pa.binary())})


def _configure(context: ray.data.DataContext) -> None:
    context.execution_options.preserve_order = True
    context.enable_progress_bars = context.print_on_execution_start = False
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)
