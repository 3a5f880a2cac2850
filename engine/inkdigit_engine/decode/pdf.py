"""PDF, rendered by PDFium."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial

import pypdfium2 as pdfium

from inkdigit_engine.decode import jpeg
from inkdigit_engine.decode.raster import PageReaders, Raster, reduction
from inkdigit_engine.decode.refusals import check_size
from inkdigit_engine.errors import ImageError
from inkdigit_engine.result import Cause

# A page has no pixels of its own, so sizes and boxes refer to it at 300 dots an inch.
_PIXELS_PER_POINT = 300 / 72
_TRAILER_BYTES = 1024
_LOCKED = (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY)
# PDFium is not thread-safe, even across documents.
_PDFIUM = threading.Lock()


@contextmanager
def pages(data: bytes, max_side: int) -> Iterator[PageReaders]:
    # PDFium would rebuild a truncated file, and draw what is left of it.
    if b"%%EOF" not in data.rstrip(b"\0")[-_TRAILER_BYTES:]:
        raise EOFError("it ends early")

    def read(index: int) -> Raster:
        with _PDFIUM, closing(document[index]) as page:
            return _render(page, max_side)

    with _PDFIUM:
        document = _open(data)
    try:
        with _PDFIUM:
            count = len(document)
            document.init_forms()
        yield [partial(read, index) for index in range(count)]
    finally:
        with _PDFIUM:
            document.close()


def _open(data: bytes) -> pdfium.PdfDocument:
    try:
        return pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code not in _LOCKED:
            raise
        raise ImageError(
            Cause.UNSUPPORTED, "The PDF file needs a password. Save a copy without one."
        ) from error


def _render(page: pdfium.PdfPage, max_side: int) -> Raster:
    for picture in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE]):
        check_size(*picture.get_px_size())
        if picture.get_filters() == ["DCTDecode"]:
            # PDFium draws a damaged scan without complaint.
            jpeg.read(bytes(picture.get_data()), max_side=1)
    width, height = (round(side * _PIXELS_PER_POINT) or 1 for side in page.get_size())
    factor = reduction(max(width, height), max_side)
    check_size(width // factor, height // factor)
    # The bitmap's size is rounded up, so a rounding error would add a row and blur the scan.
    scale = _PIXELS_PER_POINT / factor * (1 - 1e-6)
    with closing(page.render(scale, rev_byteorder=True)) as bitmap:
        return Raster(bitmap.to_numpy()[..., :3].copy(), full_size=(width, height))
