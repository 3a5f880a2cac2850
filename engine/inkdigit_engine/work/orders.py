"""What crosses the pipe to a worker, and how."""

from typing import IO

from msgspec import Struct

from inkdigit_engine.result import ModelInfo
from inkdigit_engine.work.items import Item
from inkdigit_engine.work.questions import AnyQuestion

_LENGTH_BYTES = 8


class ModelFile(Struct, array_like=True):
    name: str
    content: bytes


class Order(Struct, array_like=True, tag=0):
    """A batch. A worker keeps its models in numbered slots, and is sent each one once."""

    characters: int
    lines: int | None
    question: AnyQuestion
    items: list[Item]
    load: dict[int, ModelFile]
    keep: list[int] | None
    """If given, the other slots are emptied."""


class Inspect(Struct, array_like=True, tag=1):
    """Asks for a `Verdict` on a model file. With `trial`, its graph is also loaded and run."""

    file: ModelFile
    trial: bool


class Verdict(Struct, array_like=True):
    info: ModelInfo | None = None
    fault: str = ""
    """Why there is no `info`."""
    reads_lines: bool = False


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
