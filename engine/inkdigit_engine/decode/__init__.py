"""Turns a file's bytes, an array or a Pillow image into a page."""

from typing import TYPE_CHECKING

from inkdigit_engine.decode.memory import ImageSource

__all__ = ["ImageSource", "decode"]

if TYPE_CHECKING:
    from inkdigit_engine.decode.pipeline import decode
else:

    def __getattr__(name: str) -> object:
        # A remote client imports `memory` and `formats`, and must not pay for OpenCV.
        if name != "decode":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from inkdigit_engine.decode.pipeline import decode

        return decode
