"""What a reader is, and the two that run on our own libraries: inkdigit and the `bhdr` recipe."""

import io
import re
import unicodedata
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

from PIL import Image

from benchmarks.peers.hosted.baseline import tensor_of, tile_of
from inkdigit_engine.catalog import Catalog
from inkdigit_engine.decision import softmax
from inkdigit_engine.result import Status
from inkdigit_engine.session import Session

# The peers have no status, so this confidence stands for it. It is the least that ours may use.
SURE = 0.9


class Answer(NamedTuple):
    digits: str
    sure: bool


Read: TypeAlias = Callable[[Sequence[bytes]], list[Answer]]
Reader: TypeAlias = Callable[[str, bool], Read | None]
"""Given a script and whether whole numbers are wanted. Gives None for what it can't read."""


def digits_of(text: str) -> str:
    return "".join(str(unicodedata.digit(digit)) for digit in re.findall(r"\d", text))


def inkdigit(models: Path | None = None) -> Callable[[str, bool], Read]:
    catalog = Catalog(models)

    def reader(script: str, whole_numbers: bool) -> Read:
        if whole_numbers:
            read = catalog.reader(script).read
            return lambda images: [
                Answer(digits_of(each.ascii), each.status == Status.SURE) for each in read(images)
            ]
        classify = catalog.get(script).classify
        return lambda images: [
            Answer(digits_of(each.label or ""), each.status == Status.SURE)
            for each in classify(images)
        ]

    return reader


def bhdr(network: Path) -> Reader:
    session = Session(network.read_bytes())

    def read(images: Sequence[bytes]) -> list[Answer]:
        tensor = tensor_of([tile_of(Image.open(io.BytesIO(image))) for image in images])
        return [Answer(str(row.argmax()), row.max() > SURE) for row in softmax(session.run(tensor))]

    return lambda script, whole_numbers: read if script == "latin" and not whole_numbers else None
