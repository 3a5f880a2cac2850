"""Holds Pillow to our pixel limit while it reads for us, and to the host program's otherwise.

A 200 MP photo is over Pillow's default. `MAX_IMAGE_PIXELS` is one for the whole process, so raising
it even briefly would lower the guard of the host's other threads.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import SimpleNamespace
from typing import Any

from PIL import Image

from inkdigit_engine.decode.refusals import check_size
from inkdigit_engine.limits import MAX_IMAGE_PIXELS

_ours = ContextVar("ours", default=False)
_hosts_check = Image._decompression_bomb_check


@contextmanager
def our_limit() -> Iterator[None]:
    token = _ours.set(True)
    try:
        yield
    finally:
        _ours.reset(token)


def limit_avif(image: Any) -> None:
    """Pillow 13 gives libavif half of the host's limit, which a 50 MP photo exceeds by default."""
    get_frame = image._decoder.get_frame
    image._decoder = SimpleNamespace(
        get_frame=lambda index, *limit: get_frame(index, *(MAX_IMAGE_PIXELS for _ in limit))
    )


def _check(size: tuple[int, int], **options: bool) -> None:
    if _ours.get():
        check_size(*size)
    else:
        _hosts_check(size, **options)


Image._decompression_bomb_check = _check
