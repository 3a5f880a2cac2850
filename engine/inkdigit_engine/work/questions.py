"""What can be asked about an image. Light to import, since a remote client asks too.

A new kind of job is a class here, a member of `AnyQuestion`, and its messages in the API.
"""

from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeAlias

from msgspec import Struct

from inkdigit_engine.explanation import Explanation
from inkdigit_engine.reading_result import Reading, ReadOptions
from inkdigit_engine.result import Failure, ModelInfo, Result, Status
from inkdigit_engine.work.items import BATCH_IMAGES, Answer

if TYPE_CHECKING:
    from inkdigit_engine.reading.reader import Reader


class Question(Struct, Generic[Answer], frozen=True, tag=True):
    """Its fields are the call's settings. It and its answers cross a pipe as MessagePack."""

    answer_type: ClassVar[type[Any]]
    """A struct with the fields `status`, `model`, `model_version` and `error`, for `failed`."""
    needs_lines: ClassVar[bool] = False
    """Whether the model comes with its line model."""
    batch_images: ClassVar[int] = BATCH_IMAGES
    patience: ClassVar[int] = 1
    """How many times the usual time limit a file may take."""

    def answer(self, model: "Reader", images: list[bytes]) -> list[Answer]:
        """Return an answer for each image, in order. A bad image costs the others nothing."""
        raise NotImplementedError

    def failed(self, failure: Failure, model: ModelInfo) -> Answer:
        answer: Answer = self.answer_type(
            status=Status.ERROR, model=model.name, model_version=model.version, error=failure
        )
        return answer


class Classify(Question[Result], frozen=True):
    answer_type = Result

    runners_up: int = 0

    def answer(self, model: "Reader", images: list[bytes]) -> list[Result]:
        return model.characters.classify(images, self.runners_up)


class Read(Question[Reading], frozen=True):
    answer_type = Reading
    needs_lines = True
    # An image takes milliseconds here, so a few already hide the cost of a call.
    batch_images = 16
    # A file may have hundreds of pages.
    patience = 10

    options: ReadOptions = ReadOptions()

    def answer(self, model: "Reader", images: list[bytes]) -> list[Reading]:
        return model.read(images, self.options)


class Explain(Question[Explanation], frozen=True):
    answer_type = Explanation
    batch_images = 1

    def answer(self, model: "Reader", images: list[bytes]) -> list[Explanation]:
        from inkdigit_engine.explaining import explain

        return [explain(image, model.characters) for image in images]

    def failed(self, failure: Failure, model: ModelInfo) -> Explanation:
        return Explanation(Classify().failed(failure, model), failure.message)


AnyQuestion: TypeAlias = Classify | Read | Explain
