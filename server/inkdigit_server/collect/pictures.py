"""What is kept of an upload."""

import cv2

from inkdigit_engine.decode import decode
from inkdigit_engine.ink import find_ink
from inkdigit_server.errors import InvalidRequestError


def bare_png(upload: bytes) -> bytes:
    """Return just the pixels that training would decode, or raise an error for users.

    Encoding them afresh leaves behind every kind of metadata, such as where a photo was taken.
    """
    page = decode(upload)
    if find_ink(page) is None:
        raise InvalidRequestError("No writing was found. Move closer, or use a darker pen.")
    pixels = page.pixels if page.pixels.ndim == 2 else cv2.cvtColor(page.pixels, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".png", pixels, [cv2.IMWRITE_PNG_COMPRESSION, 3])[1].tobytes()
