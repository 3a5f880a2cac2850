"""What a node of the cluster does with a block of paths."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache, lru_cache
from importlib.metadata import version
from socket import gethostname
from typing import Any

import msgspec
import pyarrow as pa

from inkdigit.inputs import to_item
from inkdigit.stores import Store
from inkdigit_engine.errors import ImageError
from inkdigit_engine.limits import MAX_IMAGE_BYTES, check_bytes
from inkdigit_engine.result import Cause, Failure
from inkdigit_engine.work.items import Item
from inkdigit_engine.work.pool import Pool
from inkdigit_engine.work.questions import Question
from inkdigit_engine.work.task import BareModels, Task

# An object takes tens of milliseconds to arrive, and each thread holds only one.
_DOWNLOADS = 16


@dataclass(frozen=True)
class Assignment:
    model: BareModels
    """The files themselves, so that the nodes need neither a copy nor the same one."""
    question: Question[Any]
    stores: tuple[Store, ...]
    folders: tuple[str, ...]
    """Absolute paths that a node must see, if it is to see the files."""
    release: str = field(default_factory=lambda: version("inkdigit"))


def answer_block(block: pa.Table, assignment: Assignment) -> pa.Table:
    """Return one row: the block's answers as MessagePack, or why this node can't give them."""
    fault, answers = _fault(assignment), []
    if not fault:
        task = Task(_kept(assignment.model), assignment.question)
        paths = list(map(os.fsdecode, block["path"].to_pylist()))
        answers = _answers(task, paths, assignment.stores)
    return pa.table({"answers": [msgspec.msgpack.encode(answers)], "fault": [fault]})


def _answers(task: Task[Any], paths: list[str], stores: tuple[Store, ...]) -> list[Any]:
    pool = _pool()
    if not stores:
        return pool.submit(task, [to_item(path, MAX_IMAGE_BYTES) for path in paths]).result()
    with ThreadPoolExecutor(_DOWNLOADS) as threads:
        return list(
            threads.map(lambda path: pool.submit(task, [_item(path, stores)]).result()[0], paths)
        )


def _item(path: str, stores: tuple[Store, ...]) -> Item:
    for store in stores:
        if (key := store.key_of(path)) is not None:
            try:
                with store.files.open_input_file(key) as file:
                    check_bytes(file.size())
                    content: bytes = file.read()
            except ImageError as error:
                return error.failure
            except (OSError, pa.ArrowException) as error:
                return Failure(Cause.UNREADABLE, f"The object can't be read: {error}")
            return content
    return to_item(path, MAX_IMAGE_BYTES)


def _fault(assignment: Assignment) -> str:
    if (release := version("inkdigit")) != assignment.release:
        return (
            f"The node {gethostname()} has inkdigit {release}, and this is {assignment.release}. "
            "Install the same on every node."
        )
    for folder in assignment.folders:
        if not os.path.isdir(folder):  # noqa: PTH112 (pathlib raises if it may not look)
            return (
                f"The node {gethostname()} has no folder {folder}. "
                "Mount it there under the same path, or put the images in an object store."
            )
    return ""


@cache
def _pool() -> Pool:
    """Ray keeps its process between tasks, and would retry for ever a task that crashes it."""
    return Pool(1)


@lru_cache(maxsize=1)
def _kept(model: BareModels) -> BareModels:
    """A worker keeps a model for as long as the object lives, and each task brings a new one."""
    return model
