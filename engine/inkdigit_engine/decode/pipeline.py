"""Sends each input to its reader."""

from inkdigit_engine.decode import jpeg, memory, png
from inkdigit_engine.decode.finish import page_of
from inkdigit_engine.decode.formats import format_of
from inkdigit_engine.decode.memory import ImageSource
from inkdigit_engine.decode.raster import Raster
from inkdigit_engine.decode.refusals import failed
from inkdigit_engine.errors import ImageError
from inkdigit_engine.limits import MAX_IMAGE_BYTES
from inkdigit_engine.page import Page
from inkdigit_engine.result import Cause


def decode(image: ImageSource, max_side: int = 1024) -> Page:
    """Return the image as a page, or raise ImageError.

    A large image is reduced by a whole factor that leaves its long side at about `max_side` or
    more. Treat the page's pixels as read-only.
    """
    if not isinstance(image, bytes):
        if not isinstance(image, bytearray | memoryview):
            return page_of(memory.read(image), max_side)
        image = bytes(image)
    if len(image) > MAX_IMAGE_BYTES:
        raise ImageError(
            Cause.TOO_LARGE,
            f"The file is over the limit of {MAX_IMAGE_BYTES // 2**20} MiB. "
            "Save it as a JPEG, or at a lower resolution.",
        )
    kind = format_of(image)
    try:
        return page_of(_read(image, kind, max_side), max_side)
    except (ImageError, ImportError):
        raise
    except Exception as error:
        raise failed(f"{kind} file", error) from error


def _read(data: bytes, kind: str, max_side: int) -> Raster:
    # Pillow, libheif and PDFium each take 25 to 50 ms to import, and most jobs need none.
    match kind:
        case "PNG":
            return png.read(data)
        case "JPEG":
            return jpeg.read(data, max_side)
        case "HEIC":
            from inkdigit_engine.decode import heic

            return heic.read(data)
        case "PDF":
            from inkdigit_engine.decode import pdf

            return pdf.read(data, max_side)
        case "TIFF":
            from inkdigit_engine.decode import tiff

            return tiff.read(data)
        case _:
            from inkdigit_engine.decode import pillow

            return pillow.read(data, kind)
