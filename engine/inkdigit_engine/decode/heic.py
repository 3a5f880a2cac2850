"""HEIC, through libheif."""

import io

import numpy as np
import pi_heif

from inkdigit_engine.decode.raster import Raster
from inkdigit_engine.decode.refusals import animated, check_single, check_size

_SEQUENCE_BRANDS = (b"hev", b"msf")


def read(data: bytes) -> Raster:
    if data.startswith(_SEQUENCE_BRANDS, 8):
        raise animated("HEIC")
    # Thumbnails, depth maps and gain maps are not among the images that libheif lists.
    images = pi_heif.open_heif(io.BytesIO(data), convert_hdr_to_8bit=True)
    check_single(len(images), "HEIC", "images")
    image = images[0]
    check_size(*image.size)
    if image.premultiplied_alpha:
        return Raster(np.asarray(image.to_pillow().convert("RGBA")))
    # libheif has applied the container's rotation, which the EXIF tag only repeats. The copy
    # outlives libheif's buffer.
    return Raster(np.array(image))
