"""JPEG, through simplejpeg, which reports the damage that Pillow and OpenCV fill with grey."""

import re

import simplejpeg

from inkdigit_engine.decode.raster import Raster, reduction
from inkdigit_engine.decode.refusals import check_size, unusual_samples

_METADATA = b"\xff\xe1"
# EXIF belongs at the very start, and searching a whole photo for it takes milliseconds.
_METADATA_WITHIN = 2**18
_END = b"\xff\xd9"
# What libjpeg says of files that are whole, but that some cameras write carelessly, and what
# TurboJPEG says of the samplings that only plain libjpeg takes.
_HARMLESS = re.compile(
    r"unknown JFIF revision|Invalid SOS parameters|Unknown Adobe color|bad ICC marker|subsampling"
    r"|extraneous bytes before marker 0x(?!d[0-79])"
)
_PADDING = re.compile(r"(\d+) extraneous bytes before marker 0xd9")
# More bytes than this left over after the last block mean that the decoder lost its place.
_STRAY_BYTES = 16


def read(data: bytes, max_side: int) -> Raster:
    try:
        return _read_strictly(data, max_side)
    except ValueError as error:
        if "Unsupported JPEG" in str(error):
            raise unusual_samples("JPEG") from error
        if not _is_harmless(str(error), data):
            raise
    return _read_leniently(data, max_side)


def _read_strictly(data: bytes, max_side: int) -> Raster:
    height, width, colours, _ = simplejpeg.decode_jpeg_header(data)
    check_size(width, height)
    scale = _scale(width, height, max_side)
    grey = colours == "Gray"
    pixels = simplejpeg.decode_jpeg(
        data,
        "GRAY" if grey else "RGB",
        min_width=-(-width // scale),
        min_height=-(-height // scale),
    )
    orientation = 1
    if data.find(_METADATA, 0, _METADATA_WITHIN) >= 0:
        from inkdigit_engine.decode import pillow

        orientation = pillow.stored_orientation(data, "JPEG")
    return Raster(pixels[..., 0] if grey else pixels, orientation, (width, height))


def _read_leniently(data: bytes, max_side: int) -> Raster:
    from inkdigit_engine.decode import pillow

    image = pillow.open_as(data, "JPEG")
    width, height = image.size
    check_size(width, height)
    scale = _scale(width, height, max_side)
    image.draft(None, (width // scale or 1, height // scale or 1))
    pillow.load_whole(image)
    raster = pillow.raster_of(image)
    return Raster(raster.pixels, raster.orientation, (width, height))


def _scale(width: int, height: int, max_side: int) -> int:
    """Return 1, 2, 4 or 8: the reductions that libjpeg makes quickly while decoding."""
    return min(8, 1 << (reduction(max(width, height), max_side).bit_length() - 1))


def _is_harmless(complaint: str, data: bytes) -> bool:
    if padding := _PADDING.search(complaint):
        excess = int(padding[1]) - _STRAY_BYTES
        return excess <= 0 or bytes(excess) + _END in data
    return _HARMLESS.search(complaint) is not None
