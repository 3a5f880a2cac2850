"""Pillow's images, and the formats that Pillow decodes without more help."""

import io
from collections.abc import Callable
from importlib import import_module

import numpy as np
from PIL import ExifTags, Image, ImageFile

from inkdigit_engine.decode.depth import eight_bit
from inkdigit_engine.decode.pillow_limit import limit_avif, our_limit
from inkdigit_engine.decode.raster import Raster
from inkdigit_engine.decode.refusals import animated, check_size

_PLUGINS = {
    "AVIF": "Avif",
    "BMP": "Bmp",
    "GIF": "Gif",
    "JPEG": "Jpeg",
    "PNG": "Png",
    "PNM": "Ppm",
    "TIFF": "Tiff",
    "WebP": "WebP",
}


def read(data: bytes, kind: str) -> Raster:
    image = open_as(data, kind)
    check_size(*image.size)
    if getattr(image, "is_animated", False):
        raise animated(kind)
    if kind == "AVIF":
        limit_avif(image)
    if kind == "PNM" and _is_deep_pnm(image):
        return _read_deep_pnm(data, image)
    load_whole(image)
    return raster_of(image)


@our_limit()
def open_as(data: bytes, kind: str) -> ImageFile.ImageFile:
    """Return the file with only its header read.

    `Image.open` would let any plugin that the host program has registered take the file.
    """
    plugin = _PLUGINS[kind]
    opener: Callable[[io.BytesIO], ImageFile.ImageFile] = getattr(
        import_module(f"PIL.{plugin}ImagePlugin"), f"{plugin}ImageFile"
    )
    return opener(io.BytesIO(data))


@our_limit()
def load_whole(image: ImageFile.ImageFile) -> None:
    """Load the pixels, failing on a short file even where the host set LOAD_TRUNCATED_IMAGES."""

    def load_read(count: int) -> bytes:
        if image.fp and (block := image.fp.read(count)):
            return block
        raise EOFError("the pixel data ends early")

    vars(image)["load_read"] = load_read
    try:
        image.load()
    finally:
        # The hook refers to the image, and that cycle would keep its pixels alive.
        del vars(image)["load_read"]


def raster_of(image: Image.Image) -> Raster:
    # Loading comes first because it turns a TIFF upright and drops its orientation.
    image.load()
    if image.mode == "F" or image.mode.startswith("I"):
        pixels = eight_bit(np.asarray(image))
    else:
        mode = _plain_mode(image)
        pixels = np.asarray(image if image.mode == mode else image.convert(mode))
    return Raster(pixels, _orientation(image.getexif))


def stored_orientation(data: bytes, kind: str) -> int:
    """Return the orientation of a file whose pixels another decoder reads."""
    return _orientation(lambda: open_as(data, kind).getexif())


def _orientation(read_exif: Callable[[], Image.Exif]) -> int:
    try:
        orientation = read_exif().get(ExifTags.Base.Orientation, 1)
    except Exception:
        # Viewers show a photo whose metadata is broken as it is stored, and so do we.
        return 1
    return int(orientation) if orientation in range(1, 9) else 1


def _is_deep_pnm(image: ImageFile.ImageFile) -> bool:
    codec, _, _, details = image.tile[0]
    return codec == "ppm" and isinstance(details, tuple) and details[-1] > 255


def _read_deep_pnm(data: bytes, image: ImageFile.ImageFile) -> Raster:
    # Pillow reads a scanner's 48-bit colour in a Python loop, a pixel at a time.
    shape = (image.height, image.width, 3) if image.mode == "RGB" else (image.height, image.width)
    return Raster(eight_bit(np.ndarray(shape, ">u2", data, image.tile[0].offset)))


def _plain_mode(image: Image.Image) -> str:
    colour = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
    return colour + "A" if image.has_transparency_data else colour
