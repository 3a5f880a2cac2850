"""Limits on one image, set above what phones and scanners make."""

from inkdigit_engine.errors import ImageError
from inkdigit_engine.result import Cause

MAX_IMAGE_PIXELS = 250_000_000
MAX_IMAGE_BYTES = 128 * 2**20
MAX_IMAGE_SECONDS = 60.0
"""In a worker process, which is then ended."""
MAX_PAGES = 500
"""In one TIFF or PDF file that is read for numbers."""
MAX_PAGE_MARKS = 30_000
"""Separate patches of ink. A page of small print has about 6,000."""


def check_bytes(size: int, limit: int = MAX_IMAGE_BYTES) -> None:
    if size > limit:
        raise ImageError(
            Cause.TOO_LARGE,
            f"The file is over the limit of {limit // 2**20} MiB. "
            "Save it as a JPEG, or at a lower resolution.",
        )
