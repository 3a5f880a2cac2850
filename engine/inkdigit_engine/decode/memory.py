"""Images that are already in memory: numpy arrays and Pillow images."""

import io
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from PIL import Image


def encode(image: "NDArray[Any] | Image.Image") -> bytes:
    """Return a lossless file that decodes to the same page."""
    from PIL import Image

    if isinstance(image, np.ndarray):
        image = Image.fromarray(image)
    file = io.BytesIO()
    image.save(file, "PNG", compress_level=1)
    return file.getvalue()
