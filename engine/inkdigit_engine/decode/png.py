"""PNG, through libspng: the fastest decoder measured, and one that reports short pixel data."""

from struct import Struct
from typing import Any
from zlib import crc32

import numpy as np
import pyspng
from numpy.typing import NDArray

from inkdigit_engine.decode.depth import eight_bit
from inkdigit_engine.decode.raster import Raster
from inkdigit_engine.decode.refusals import animated, check_size

_SIGNATURE_LENGTH = 8
_read_header = Struct(">16xIIBB").unpack_from
_read_chunk_start = Struct(">I4s").unpack_from
_PIXEL_CHUNKS = frozenset((b"IHDR", b"PLTE", b"IDAT"))
_TEXT_CHUNKS = (b"tEXt", b"zTXt", b"iTXt")
_ORIENTATION_KEYWORDS = (b"Raw profile type exif", b"XML:com.adobe.xmp")
_read_checksum = Struct(">I").unpack_from
_HAS_COLOUR, _HAS_ALPHA, _PALETTE = 2, 4, 3


def read(data: bytes) -> Raster:
    width, height, depth, colour_type = _read_header(data)
    if data[12:16] != b"IHDR":
        raise ValueError("it has no header")
    check_size(width, height)
    bare, extras = _split(data)
    # libspng gives grey + alpha only as RGBA.
    pixels = pyspng.load(bare, "RGBA" if colour_type == _HAS_ALPHA else None)
    if depth == 16 and not colour_type & _HAS_ALPHA:
        # pyspng adds an alpha channel to every 16-bit image.
        pixels = pixels[..., :3] if colour_type & _HAS_COLOUR else pixels[..., 0]
    orientation = 1
    if extras:
        if int.from_bytes(extras.get(b"acTL", b"")[:4]) > 1:
            raise animated("PNG")
        if b"tRNS" in extras and colour_type == _PALETTE:
            pixels = _through_pillow(data)
        elif b"tRNS" in extras and not colour_type & _HAS_ALPHA:
            pixels = _without_colour(pixels, extras[b"tRNS"], depth)
        if b"eXIf" in extras:
            orientation = _orientation(data)
    return Raster(eight_bit(pixels) if pixels.itemsize == 2 else pixels, orientation)


def _split(data: bytes) -> tuple[bytes, dict[bytes, bytes]]:
    """Return the file without its optional chunks, and their contents by type.

    pyspng verifies no checksum, and gives up on flaws in metadata that viewers overlook.
    """
    extras: dict[bytes, bytes] = {}
    kept: list[bytes] = []
    kept_from = 0
    start = _SIGNATURE_LENGTH
    last_start = len(data) - 12
    while start <= last_start:
        length, kind = _read_chunk_start(data, start)
        if kind == b"IEND":
            return b"".join([*kept, data[kept_from:]]) if kept else data, extras
        end = start + length + 12
        if end > last_start:
            break
        if kind in _PIXEL_CHUNKS:
            if crc32(data[start + 4 : end - 4]) != _read_checksum(data, end - 4)[0]:
                raise ValueError("a checksum is wrong")
        else:
            content = data[start + 8 : end - 4]
            if kind in _TEXT_CHUNKS and content.startswith(_ORIENTATION_KEYWORDS):
                kind = b"eXIf"
            extras[kind] = content
            kept.append(data[kept_from:start])
            kept_from = end
        start = end
    raise EOFError("it ends early")


def _without_colour(pixels: NDArray[Any], key: bytes, depth: int) -> NDArray[Any]:
    """Return the pixels with an alpha channel that hides the key colour."""
    opaque = np.iinfo(pixels.dtype).max
    colour = np.frombuffer(key, ">u2") * (opaque // (2**depth - 1))
    visible = (np.atleast_3d(pixels) != colour).any(axis=2)
    return np.dstack([pixels, visible.astype(pixels.dtype) * opaque])


def _through_pillow(data: bytes) -> NDArray[Any]:
    from inkdigit_engine.decode import pillow

    return pillow.raster_of(pillow.open_as(data, "PNG")).pixels


def _orientation(data: bytes) -> int:
    from inkdigit_engine.decode import pillow

    return pillow.stored_orientation(data, "PNG")
