"""TIFF, through Pillow, or through OpenCV for the deep samples that Pillow lacks."""

import io
import threading
from collections.abc import Iterator
from functools import partial

import cv2
import numpy as np
from PIL import TiffImagePlugin as tags

from inkdigit_engine.decode import libtiff, pillow
from inkdigit_engine.decode.depth import eight_bit
from inkdigit_engine.decode.pillow_limit import our_limit
from inkdigit_engine.decode.raster import PageReaders, Raster
from inkdigit_engine.decode.refusals import check_size, unusual_samples
from inkdigit_engine.errors import ImageError
from inkdigit_engine.result import Cause

_SUBFILE_TYPE, _THUMBNAIL_OR_MASK = 254, 0b101
_RGB = _PLANAR = 2
_MOST_DIRECTORIES = 10_000
# OpenCV's log level is one for the whole process.
_LOG_LEVEL = threading.Lock()


def pages(data: bytes) -> PageReaders:
    readers: PageReaders = [
        partial(_read_page, data, index, directory)
        for index, directory in enumerate(_directories(data))
        if not directory.get(_SUBFILE_TYPE, 0) & _THUMBNAIL_OR_MASK
    ]
    if not readers:
        raise ImageError(
            Cause.UNSUPPORTED,
            "The TIFF file offers only a thumbnail, as camera raw files do. Export it as JPEG.",
        )
    return readers


def _directories(data: bytes) -> Iterator[tags.ImageFileDirectory_v2]:
    header = data[:16] if b"+" in data[2:4] else data[:8]
    file = io.BytesIO(data)
    offset = tags.ImageFileDirectory_v2(header).next
    seen: set[int] = set()
    while offset not in seen and len(seen) < _MOST_DIRECTORIES:
        if not 0 < offset < len(data):
            raise EOFError("it ends early")
        seen.add(offset)
        directory = tags.ImageFileDirectory_v2(header)
        file.seek(offset)
        directory.load(file)
        if tags.IMAGEWIDTH not in directory or tags.IMAGELENGTH not in directory:
            raise ValueError("a page has no size")
        yield directory
        if not (offset := directory.next):
            return


def _read_page(data: bytes, index: int, directory: tags.ImageFileDirectory_v2) -> Raster:
    check_size(directory[tags.IMAGEWIDTH], directory[tags.IMAGELENGTH])
    starts = directory.get(tags.STRIPOFFSETS) or directory.get(tags.TILEOFFSETS, ())
    lengths = directory.get(tags.STRIPBYTECOUNTS) or directory.get(tags.TILEBYTECOUNTS, ())
    if any(start + length > len(data) for start, length in zip(starts, lengths, strict=False)):
        raise EOFError("it ends early")
    bits = max(directory.get(tags.BITSPERSAMPLE, (1,)))
    channels = directory.get(tags.SAMPLESPERPIXEL, 1)
    if channels > tags.MAX_SAMPLESPERPIXEL:
        raise unusual_samples("TIFF")
    if bits == 64 or (bits > 8 and directory.get(tags.PHOTOMETRIC_INTERPRETATION) == _RGB):
        if channels > 1 and directory.get(tags.PLANAR_CONFIGURATION) == _PLANAR:
            # OpenCV scrambles these without complaint, as Pillow does if they are uncompressed.
            raise unusual_samples("TIFF")
        return _read_deep(data, index)

    try:
        image = pillow.open_as(data, "TIFF")
    except SyntaxError as error:
        if "pixel mode" not in str(error):
            raise
        raise unusual_samples("TIFF") from error
    with our_limit():
        image.seek(index)
    if image.mode not in ("P", "PA"):
        # Before Pillow 13, the first page's palette stays on.
        image.palette = None
    with libtiff.errors_raised():
        pillow.load_whole(image)
    return pillow.raster_of(image)


def _read_deep(data: bytes, index: int) -> Raster:
    log = cv2.utils.logging
    with _LOG_LEVEL:
        level = log.setLogLevel(log.LOG_LEVEL_SILENT)
        try:
            _, decoded = cv2.imdecodemulti(
                np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED, range=(index, index + 1)
            )
        finally:
            log.setLogLevel(level)
    if not decoded:
        raise ValueError("the pixels can't be decoded")
    # OpenCV has turned a TIFF upright, whatever the flags, and gives blue first.
    samples = decoded[0]
    if samples.ndim == 3:
        samples = samples[..., [2, 1, 0, 3][: samples.shape[2]]]
    return Raster(eight_bit(samples))
