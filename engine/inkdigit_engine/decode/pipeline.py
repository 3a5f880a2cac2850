"""Sends each input to its reader."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext

from inkdigit_engine.decode import jpeg, memory, png
from inkdigit_engine.decode.finish import page_of
from inkdigit_engine.decode.formats import format_of
from inkdigit_engine.decode.memory import ImageSource
from inkdigit_engine.decode.raster import PageReaders, Raster
from inkdigit_engine.decode.refusals import check_page_count, check_single, failed
from inkdigit_engine.errors import ImageError
from inkdigit_engine.limits import check_bytes
from inkdigit_engine.page import Page
from inkdigit_engine.result import Failure

_PAGED = ("HEIC", "PDF", "TIFF")


def decode(image: ImageSource, max_side: int = 1024) -> Page:
    """Return the image as a page, or raise ImageError.

    A large image is reduced by a whole factor that leaves its long side at about `max_side` or
    more. Treat the page's pixels as read-only.
    """
    if not isinstance(image, bytes):
        if not isinstance(image, bytearray | memoryview):
            return page_of(memory.read(image), max_side)
        image = bytes(image)
    kind = _kind_of(image)
    try:
        if kind not in _PAGED:
            return page_of(_read(image, kind, max_side), max_side)
        with _pages(image, kind, max_side) as readers:
            check_single(len(readers), kind)
            return page_of(readers[0](), max_side)
    except Exception as error:
        raise _refusal(error, kind) from error


def decode_pages(image: ImageSource, max_side: int) -> Iterator[Page | Failure]:
    """Yield each page in turn, or why it can't be decoded. Raise ImageError for a bad file."""
    if isinstance(image, bytearray | memoryview):
        image = bytes(image)
    if not isinstance(image, bytes) or (kind := _kind_of(image)) not in _PAGED:
        yield decode(image, max_side)
        return
    try:
        with _pages(image, kind, max_side) as readers:
            check_page_count(len(readers), kind)
            for read in readers:
                try:
                    page: Page | Failure = page_of(read(), max_side)
                except Exception as error:
                    page = _refusal(error, kind).failure
                yield page
    except Exception as error:
        raise _refusal(error, kind) from error


def _kind_of(data: bytes) -> str:
    check_bytes(len(data))
    return format_of(data)


def _refusal(error: Exception, kind: str) -> ImageError:
    if isinstance(error, ImportError):
        raise error
    if isinstance(error, ImageError):
        return ImageError(error.failure.cause, error.failure.message)
    return failed(f"{kind} file", error)


def _read(data: bytes, kind: str, max_side: int) -> Raster:
    if kind == "PNG":
        return png.read(data)
    if kind == "JPEG":
        return jpeg.read(data, max_side)
    # Pillow, libheif and PDFium each take 25 to 50 ms to import, and most jobs need none.
    from inkdigit_engine.decode import pillow

    return pillow.read(data, kind)


def _pages(data: bytes, kind: str, max_side: int) -> AbstractContextManager[PageReaders]:
    if kind == "PDF":
        from inkdigit_engine.decode import pdf

        return pdf.pages(data, max_side)
    if kind == "HEIC":
        from inkdigit_engine.decode import heic

        return nullcontext(heic.pages(data))
    from inkdigit_engine.decode import tiff

    return nullcontext(tiff.pages(data))
