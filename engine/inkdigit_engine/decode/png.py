"""PNG, through Rust's `png` crate, the fastest decoder measured. OpenCV takes the rarer forms.

Both verify checksums and report short pixel data, which Pillow fills with black.
"""

from struct import Struct
from typing import Any
from zlib import crc32

import cv2
import numpy as np
from kornia_rs import io as crate
from numpy.typing import NDArray

from inkdigit_engine.decode.depth import eight_bit
from inkdigit_engine.decode.raster import Raster
from inkdigit_engine.decode.refusals import animated, check_size
from inkdigit_engine.page import Pixels

_SIGNATURE_LENGTH = 8
_read_header = Struct(">12x4sIIBB").unpack_from
_read_chunk_start = Struct(">I4s").unpack_from
_PIXEL_CHUNKS = (b"IHDR", b"PLTE", b"IDAT")
_END = b"\0\0\0\0IEND" + crc32(b"IEND").to_bytes(4)
_TEXT_CHUNKS = (b"tEXt", b"zTXt", b"iTXt")
_ORIENTATION_KEYWORDS = (b"Raw profile type exif", b"XML:com.adobe.xmp")
_GREY, _RGB, _PALETTE, _RGBA = 0, 2, 3, 6
_MODES = {_GREY: "mono", _RGB: "rgb", _PALETTE: "mono", _RGBA: "rgba"}
_FROM_OPENCV = {3: cv2.COLOR_BGR2RGB, 4: cv2.COLOR_BGRA2RGBA}


def read(data: bytes) -> Raster:
    first, width, height, depth, colour_type = _read_header(data)
    if first != b"IHDR":
        raise ValueError("it has no header")
    check_size(width, height)
    mode = _MODES.get(colour_type) if depth == 8 else None
    # OpenCV would print what it thinks of a wrong checksum.
    bare, extras = _split(data, verify=mode is None, indexed=depth == 8 and colour_type == _PALETTE)
    if extras and int.from_bytes(extras.get(b"acTL", b"")[:4]) > 1:
        raise animated("PNG")
    key = extras.get(b"tRNS", b"")
    if mode:
        pixels = crate.decode_image_png_u8(bare, (height, width), mode)
        if mode == "mono":
            pixels = pixels.reshape(height, width)
    elif colour_type == _PALETTE:
        pixels = _packed_indices(bare, depth)
    else:
        pixels = _through_opencv(bare)
    if colour_type == _PALETTE:
        pixels = _looked_up(pixels, extras.get(b"PLTE", b""), key)
    elif key and colour_type in (_GREY, _RGB):
        pixels = _without_colour(pixels, key, depth)
    orientation = _orientation(data) if b"eXIf" in extras else 1
    return Raster(eight_bit(pixels) if depth == 16 else pixels, orientation)


def _split(data: bytes, verify: bool, indexed: bool) -> tuple[bytes, dict[bytes, bytes]]:
    """Return the file without its optional chunks, and their contents and the palette by type.

    Decoders give up on flaws in metadata that viewers overlook. The palette stays in the file only
    if the decoder is to see it as `indexed`.
    """
    extras: dict[bytes, bytes] = {}
    kept: list[bytes] = []
    kept_from = 0
    start = _SIGNATURE_LENGTH
    last_start = len(data) - 12
    while start <= last_start:
        length, kind = _read_chunk_start(data, start)
        if kind == b"IEND":
            whole = not kept and data[start:] == _END
            return data if whole else b"".join([*kept, data[kept_from:start], _END]), extras
        end = start + length + 12
        if end > last_start:
            break
        checked = verify and kind in _PIXEL_CHUNKS
        if checked and crc32(data[start + 4 : end - 4]).to_bytes(4) != data[end - 4 : end]:
            raise ValueError("a checksum is wrong")
        if kind != b"IDAT" and kind != b"IHDR":
            content = data[start + 8 : end - 4]
            if kind in _TEXT_CHUNKS and content.startswith(_ORIENTATION_KEYWORDS):
                kind = b"eXIf"
            extras[kind] = content
            if not (indexed and kind == b"PLTE"):
                kept.append(data[kept_from:start])
                kept_from = end
        start = end
    raise EOFError("it ends early")


def _looked_up(indices: Pixels, palette: bytes, alphas: bytes) -> Pixels:
    if not palette:
        raise ValueError("it has no palette")
    planes = [palette[channel::3].ljust(256, b"\0") for channel in range(3)]
    if planes[0] == planes[1] == planes[2]:
        del planes[1:]
    if alphas:
        planes.append(alphas.ljust(256, b"\xff"))
    levels = [cv2.LUT(indices, np.frombuffer(plane, np.uint8, 256)) for plane in planes]
    return levels[0] if len(levels) == 1 else cv2.merge(levels)


def _packed_indices(bare: bytes, depth: int) -> NDArray[Any]:
    """Return indices of under 8 bits, which OpenCV gives only if they pass for grey levels."""
    if depth not in (1, 2, 4):
        raise ValueError("its bit depth is wrong")
    header = bare[12:25] + bytes([_GREY]) + bare[26:29]
    levels = _through_opencv(b"".join([bare[:12], header, crc32(header).to_bytes(4), bare[33:]]))
    levels >>= 8 - depth
    return levels


def _through_opencv(bare: bytes) -> NDArray[Any]:
    pixels = cv2.imdecode(np.frombuffer(bare, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise ValueError("its pixel data is damaged")
    return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, _FROM_OPENCV[pixels.shape[2]])


def _without_colour(pixels: NDArray[Any], key: bytes, depth: int) -> NDArray[Any]:
    """Return the pixels with an alpha channel that hides the key colour."""
    channels = 1 if pixels.ndim == 2 else 3
    if len(key) < 2 * channels:
        return pixels
    opaque = np.iinfo(pixels.dtype).max
    colour = np.frombuffer(key, ">u2", channels) * (opaque // (2**depth - 1))
    visible = (np.atleast_3d(pixels) != colour).any(axis=2)
    return np.dstack([pixels, visible.astype(pixels.dtype) * opaque])


def _orientation(data: bytes) -> int:
    from inkdigit_engine.decode import pillow

    return pillow.stored_orientation(data, "PNG")
