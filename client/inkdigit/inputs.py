"""Turns whatever a caller passes as an image into bytes, a file to read, or a failure."""

import os
import stat
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, BinaryIO, TypeAlias, Union

from inkdigit_engine.errors import ImageError
from inkdigit_engine.limits import check_bytes
from inkdigit_engine.result import Cause, Failure
from inkdigit_engine.work.items import File, Item, file_failure, size_of

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from PIL import Image

ImageInput: TypeAlias = Union[
    str, os.PathLike[str], bytes, bytearray, memoryview, BinaryIO, "NDArray[Any]", "Image.Image"
]

_MOST_CHANNELS = 4


def as_iterable(images: Any) -> Iterable[ImageInput]:
    """Wrap a lone image, which would otherwise be taken apart into characters or rows."""
    if isinstance(images, str | os.PathLike | bytes | bytearray | memoryview):
        return [images]
    if shape := getattr(images, "shape", None):
        numbers = getattr(getattr(images, "dtype", None), "kind", "O") in "buif"
        lone = (
            len(shape) == 2
            or (len(shape) == 1 and numbers)
            or (len(shape) == 3 and shape[2] <= _MOST_CHANNELS)
        )
    else:
        lone = hasattr(images, "read")
    return [images] if lone or not isinstance(images, Iterable) else images


def to_item(image: Any, max_bytes: int) -> Item:
    """Pixels are copied now, because a camera loop will reuse its buffer for the next frame."""
    try:
        item = _unchecked_item(image, max_bytes)
        check_bytes(size_of(item), max_bytes)
    except ImageError as error:
        return error.failure
    except OSError as error:
        return file_failure(error)
    except ValueError as error:
        return Failure(Cause.UNREADABLE, f"The file can't be opened: {error}.")
    return item


def _unchecked_item(image: Any, max_bytes: int) -> Item:
    if isinstance(image, bytes):
        return image
    if isinstance(image, str | os.PathLike):
        return _file(os.fsencode(image))
    if isinstance(image, bytearray | memoryview):
        return bytes(image)
    if hasattr(image, "read") and isinstance(content := image.read(max_bytes + 1), bytes):
        return content
    # On the type, since Pillow's property would decode the whole image.
    if hasattr(type(image), "__array_interface__"):
        from inkdigit_engine.decode.memory import encode

        return encode(image)
    return Failure(
        Cause.UNSUPPORTED,
        f"This is a {type(image).__name__}. "
        "Pass a path, bytes, a binary file, a numpy array or a Pillow image.",
    )


def _file(path: bytes) -> File | Failure:
    # Through `os`: pathlib would take several times as long, for every file.
    status = os.stat(path)  # noqa: PTH116
    if stat.S_ISDIR(status.st_mode):
        return Failure(Cause.UNREADABLE, "This is a folder. Pass the files in it.")
    if not stat.S_ISREG(status.st_mode):
        return Failure(Cause.UNREADABLE, "This is a pipe or a device, not a file. Pass its bytes.")
    if not os.path.isabs(path):  # noqa: PTH117
        path = os.path.join(os.getcwdb(), path)  # noqa: PTH109, PTH118
    return File(path, status.st_size)
