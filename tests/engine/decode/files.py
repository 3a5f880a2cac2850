"""One small picture, and that picture in every file form."""

import struct
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from inkdigit_engine.decode import decode
from inkdigit_engine.errors import ImageError
from tests.drawing import encode

# An F differs from itself in all eight orientations.
F = np.full((64, 96), 230, np.uint8)
F[8:56, 16:24] = F[8:16, 16:64] = F[32:40, 16:48] = 20
F.flags.writeable = False
INK = F < 128
GREY = Image.fromarray(F)
RGB = GREY.convert("RGB")
BLUE = np.where(INK[..., None], (20, 40, 200), (240, 230, 220)).astype(np.uint8)


def heic(name):
    """Return a picture of F written by pillow-heif 1.9, since pi-heif only reads."""
    return (Path(__file__).parent / "heic" / f"{name}.heic").read_bytes()


def with_opencv(suffix, samples):
    blue_first = samples[..., ::-1] if samples.ndim == 3 else samples
    return cv2.imencode(suffix, blue_first)[1].tobytes()


def chunk(kind, content=b""):
    return (
        struct.pack(">I4s", len(content), kind) + content + zlib.crc32(kind + content).to_bytes(4)
    )


def png(width, height, rows, depth=8, colour_type=0, extra=b""):
    header = chunk(b"IHDR", struct.pack(">IIBB3x", width, height, depth, colour_type))
    pixels = chunk(b"IDAT", zlib.compress(b"".join(b"\0" + bytes(row) for row in rows)))
    return b"\x89PNG\r\n\x1a\n" + header + extra + pixels + chunk(b"IEND")


def deep_tiff(rgb, changes):
    """Return a 16-bit colour TIFF with some tags changed, which no installed library writes."""
    samples = (rgb * np.uint16(257)).astype("<u2")
    rows, columns, _ = samples.shape
    tags = {256: columns, 257: rows, 258: 16, 259: 1, 262: 2, 273: 8, 277: 3, 279: samples.nbytes}
    entries = [struct.pack("<HHII", tag, 4, 1, n) for tag, n in sorted((tags | changes).items())]
    header = struct.pack("<4sI", b"II*\0", 8 + samples.nbytes)
    return (
        header + samples.tobytes() + struct.pack("<H", len(entries)) + b"".join(entries) + bytes(4)
    )


def refusal(image):
    with pytest.raises(ImageError) as caught:
        decode(image)
    return caught.value.failure


def difference(page, expected):
    """Return the mean distance in grey levels, between colour and grey as well."""
    assert page.pixels.shape[:2] == expected.shape[:2]
    return np.abs(np.atleast_3d(page.pixels).astype(int) - np.atleast_3d(expected)).mean()


LOSSLESS = {
    "png grey": encode(GREY),
    "png rgb": encode(RGB),
    "png rgba": encode(GREY.convert("RGBA")),
    "png grey + alpha": encode(GREY.convert("LA")),
    "png palette": encode(GREY.quantize(2)),
    "png 16-bit": with_opencv(".png", F * np.uint16(257)),
    "bmp": encode(RGB, "BMP"),
    "bmp palette": encode(GREY, "BMP"),
    "gif": encode(GREY, "GIF"),
    "pgm": encode(GREY, "PPM"),
    "pgm text": b"P2 96 64 255 " + " ".join(map(str, F.ravel())).encode(),
    "pgm 16-bit": with_opencv(".pgm", F * np.uint16(257)),
    "ppm": encode(RGB, "PPM"),
    "tiff": encode(GREY, "TIFF"),
    "tiff big": encode(GREY, "TIFF", big_tiff=True),
    "tiff lzw": encode(RGB, "TIFF", compression="tiff_lzw"),
    "tiff deflate": encode(GREY, "TIFF", compression="tiff_adobe_deflate"),
    "tiff cmyk": encode(RGB.convert("CMYK"), "TIFF"),
    "tiff 16-bit big-endian": encode(Image.fromarray((F * np.uint16(257)).astype(">u2")), "TIFF"),
    "tiff 16-bit rgb": with_opencv(".tif", np.asarray(RGB) * np.uint16(257)),
    "tiff float": encode(Image.fromarray(np.float32(F / 255)), "TIFF"),
    "tiff double": with_opencv(".tif", F / 255),
    "webp lossless": encode(RGB, "WEBP", lossless=True),
}
LOSSY = {
    "jpeg grey": encode(GREY, "JPEG"),
    "jpeg rgb": encode(RGB, "JPEG"),
    "jpeg progressive": encode(RGB, "JPEG", progressive=True),
    "jpeg cmyk": encode(RGB.convert("CMYK"), "JPEG"),
    "jpeg with a second picture": encode(
        RGB, "MPO", save_all=True, append_images=[RGB.rotate(180)]
    ),
    "tiff jpeg": encode(RGB, "TIFF", compression="jpeg"),
    "webp": encode(RGB, "WEBP", quality=95),
    "avif": encode(RGB, "AVIF"),
    "heic": heic("orientation-1"),
    "heic 10-bit": heic("ten-bit"),
    "pdf": encode(RGB, "PDF", resolution=300),
}
ONE_BIT = {
    name: encode(Image.fromarray(~INK), name.split()[0], **options)
    for name, options in {
        "png 1-bit": {},
        "bmp 1-bit": {},
        "ppm 1-bit": {},
        "tiff fax": {"compression": "group4"},
    }.items()
}
EVERY_FORM = LOSSLESS | LOSSY | ONE_BIT
