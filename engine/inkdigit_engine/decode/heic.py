"""HEIC, through libheif."""

import io
from functools import partial

import numpy as np
import pi_heif

from inkdigit_engine.decode.raster import PageReaders, Raster
from inkdigit_engine.decode.refusals import animated, check_size

_SEQUENCE_BRANDS = (b"hev", b"msf")


def pages(data: bytes) -> PageReaders:
    if data.startswith(_SEQUENCE_BRANDS, 8):
        raise animated("HEIC")
    # Thumbnails, depth maps and gain maps are not among the images that libheif lists.
    return [partial(_read, data, index) for index in range(len(_open(data)))]


def _open(data: bytes) -> pi_heif.HeifFile:
    return pi_heif.open_heif(io.BytesIO(data), convert_hdr_to_8bit=True)


def _read(data: bytes, index: int) -> Raster:
    # An open file keeps the pixels of every image that it has decoded.
    image = _open(data)[index]
    check_size(*image.size)
    if image.premultiplied_alpha:
        return Raster(np.asarray(image.to_pillow().convert("RGBA")))
    # libheif has applied the container's rotation, which the EXIF tag only repeats. The copy
    # outlives libheif's buffer.
    return Raster(np.array(image))
