"""What to do with a batch."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Generic, Protocol, cast

from msgspec import Struct

from inkdigit_engine.result import Failure, ModelInfo
from inkdigit_engine.work.items import Answer, Item, answer_items
from inkdigit_engine.work.questions import Question

if TYPE_CHECKING:
    from inkdigit_engine.reading.reader import Reader


class Stored(Protocol):
    """A model file's bytes. Workers keep the model for as long as this object lives."""

    info: ModelInfo
    content: bytes


class Models(Protocol):
    """What a worker needs to make a `Reader`. A `Reader` is one, and so is `BareModels`."""

    info: ModelInfo

    @property
    def characters(self) -> Stored: ...

    @property
    def lines(self) -> Stored | None: ...


@dataclass(eq=False)
class BareFile:
    """A `Stored` that is never loaded here, so that workers agree whatever becomes of the file."""

    info: ModelInfo
    content: bytes = field(repr=False)


@dataclass(unsafe_hash=True)
class BareModels:
    info: ModelInfo
    characters: BareFile = field(compare=False)
    lines: BareFile | None = field(default=None, compare=False)


class Task(Struct, Generic[Answer], frozen=True):
    """Images share a batch only if their tasks are equal."""

    model: Models
    question: Question[Answer]

    def run(self, items: Sequence[Item]) -> list[Answer]:
        """Answer in this process, for which the model must be a `Reader`."""
        answer = partial(self.question.answer, cast("Reader", self.model))
        return answer_items(items, answer, self.failed)

    def failed(self, failure: Failure) -> Answer:
        return self.question.failed(failure, self.model.info)
