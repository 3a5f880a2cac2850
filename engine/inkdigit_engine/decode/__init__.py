"""Turns a file's bytes, an array or a Pillow image into a page."""

import io
from typing import TYPE_CHECKING, Any, TypeAlias, Union

import numpy as np
from numpy.typing import NDArray

from inkdigit_engine.errors import ImageError
from inkdigit_engine.page import Page
from inkdigit_engine.result import Cause

if TYPE_CHECKING:
    from PIL import Image

ImageSource: TypeAlias = Union[bytes, NDArray[Any], "Image.Image"]


def decode(image: ImageSource, max_side: int = 1024) -> Page:
    """Return the upright, opaque page, or raise ImageError."""
    from PIL import Image, ImageOps

    try:
        if isinstance(image, bytes):
            image = Image.open(io.BytesIO(image))
        elif isinstance(image, np.ndarray):
            image = Image.fromarray(image)
        image = ImageOps.exif_transpose(image)
        width, height = image.size
        if image.has_transparency_data:
            image = Image.alpha_composite(
                Image.new("RGBA", image.size, "white"), image.convert("RGBA")
            )
        image = image.convert("L" if image.mode in ("1", "L") else "RGB")
        image = image.reduce(max(1, round(max(width, height) / max_side)))
    except Exception as error:
        raise ImageError(Cause.UNREADABLE, f"The image can't be read: {error}") from error
    return Page(np.array(image), width, height)
