"""The refusals that several formats share, each worded once."""

from inkdigit_engine.errors import ImageError
from inkdigit_engine.limits import MAX_IMAGE_PIXELS, MAX_PAGES
from inkdigit_engine.result import Cause


def check_size(width: int, height: int) -> None:
    """Refuse a declared size that is over the limit, before any pixel is decoded."""
    if width * height > MAX_IMAGE_PIXELS:
        raise ImageError(
            Cause.TOO_LARGE,
            f"{width:,} x {height:,} pixels is over the limit of "
            f"{MAX_IMAGE_PIXELS // 10**6} million. Scan or save it at a lower resolution.",
        )


def check_page_count(count: int, kind: str) -> None:
    if count > MAX_PAGES:
        raise ImageError(
            Cause.TOO_LARGE,
            f"The {kind} file has {count:,} pages, over the limit of {MAX_PAGES:,}. Split it.",
        )


def check_single(count: int, kind: str) -> None:
    if count > 1:
        parts = "images" if kind == "HEIC" else "pages"
        raise ImageError(
            Cause.UNSUPPORTED,
            f"The {kind} file has {count:,} {parts}, and one file gives one answer. "
            "Save each as a file of its own, or use `inkdigit read`.",
        )


def animated(kind: str) -> ImageError:
    return ImageError(
        Cause.UNSUPPORTED,
        f"The {kind} file is an animation. Save the frame that you want as a still image.",
    )


def unusual_samples(kind: str) -> ImageError:
    return ImageError(
        Cause.UNSUPPORTED,
        f"The {kind} file stores its pixels in a way that is not supported. "
        "Save it as 8-bit grey or RGB.",
    )


def failed(subject: str, error: Exception) -> ImageError:
    """Return the refusal for whatever a decoder raised, which may be of any type."""
    # Pillow is matched by name because it may not have been imported.
    if isinstance(error, MemoryError) or type(error).__name__ == "DecompressionBombError":
        return ImageError(
            Cause.TOO_LARGE, f"The {subject} is too large to decode. Save it at a lower resolution."
        )
    detail = " ".join(str(error).split()).rstrip(".")[:200] or type(error).__name__
    return ImageError(
        Cause.UNREADABLE,
        f"The {subject} is truncated or corrupt ({detail}). Copy or export it again.",
    )
