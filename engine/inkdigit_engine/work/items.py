"""Images on their way to a model, and how many of them travel together."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias, TypeVar

from inkdigit_engine.result import Cause, Failure

Answer = TypeVar("Answer")

# Enough small images to hide the cost of a call, and few enough bytes that a photo goes
# alone: photos then spread over the cores, and small requests get a turn between them.
BATCH_IMAGES = 256
BATCH_BYTES = 256 * 2**10


class File(NamedTuple):
    """An image still on disk, to be read by whichever process needs its bytes."""

    path: bytes
    """Absolute, and as bytes, since a name need not be valid Unicode."""
    size: int


Item: TypeAlias = bytes | File | Failure
"""A failure keeps the place of an image that is already known to be unusable."""


def size_of(item: Item) -> int:
    if isinstance(item, bytes):
        return len(item)
    return item.size if isinstance(item, File) else 0


def file_failure(error: OSError) -> Failure:
    return Failure(Cause.UNREADABLE, f"The file can't be opened: {error.strerror}.")


def answer_items(
    items: Sequence[Item],
    answer: Callable[[list[bytes]], list[Answer]],
    failed: Callable[[Failure], Answer],
) -> list[Answer]:
    """Read the files, pass all that is readable to `answer`, and give an answer an item."""
    loaded = [_read(item) if isinstance(item, File) else item for item in items]
    images = [item for item in loaded if isinstance(item, bytes)]
    if len(images) == len(loaded):
        return answer(images)
    answers = iter(answer(images) if images else ())
    return [next(answers) if isinstance(item, bytes) else failed(item) for item in loaded]


def _read(file: File) -> bytes | Failure:
    try:
        with open(file.path, "rb", buffering=0) as stream:  # noqa: PTH123 (Path takes no bytes)
            # The known size spares three system calls, unless the file has changed since.
            content = stream.read(file.size + 1)
            return content if len(content) == file.size else content + stream.readall()
    except OSError as error:
        return file_failure(error)
