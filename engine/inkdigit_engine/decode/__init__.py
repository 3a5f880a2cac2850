"""Turns a file's bytes, an array or a Pillow image into a page."""

from typing import TYPE_CHECKING

__all__ = ["ImageSource", "decode"]

if TYPE_CHECKING:
    from inkdigit_engine.decode.memory import ImageSource
    from inkdigit_engine.decode.pipeline import decode
else:

    def __getattr__(name: str) -> object:
        # A remote client imports `formats`, and must pay for neither numpy nor OpenCV.
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from inkdigit_engine.decode import pipeline

        return getattr(pipeline, name)
