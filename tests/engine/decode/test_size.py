import io
import struct

import numpy as np
import pytest
from PIL import Image

from inkdigit_engine.decode import decode
from inkdigit_engine.limits import MAX_IMAGE_BYTES
from inkdigit_engine.result import Cause
from tests.drawing import encode
from tests.engine.decode.files import EVERY_FORM, GREY, png, refusal


def redeclared(form, *replacements):
    data = EVERY_FORM[form]
    for layout, old, new in replacements:
        assert struct.pack(layout, *old) in data
        data = data.replace(struct.pack(layout, *old), struct.pack(layout, *new), 1)
    return data


WIDE = ("<2I", (96, 64), (16_000, 16_000))
HUGE = {
    "png": png(16_000, 16_000, []),
    "jpeg": redeclared("jpeg rgb", (">2H", (64, 96), (16_000, 16_000))),
    "jpeg in a pdf": redeclared("pdf", (">2H", (64, 96), (16_000, 16_000))),
    "bmp": redeclared("bmp", WIDE),
    "gif": redeclared("gif", ("<2H", (96, 64), (16_000, 16_000))),
    "pgm": b"P5 16000 16000 255 ",
    "avif": redeclared("avif", (">2I", (96, 64), (16_000, 16_000))),
    "heic": redeclared("heic", (">2I", (96, 64), (16_000, 16_000))),
    "tiff": redeclared(
        "tiff",
        ("<HHII", (256, 4, 1, 96), (256, 4, 1, 16_000)),
        ("<HHII", (257, 4, 1, 64), (257, 4, 1, 16_000)),
    ),
}


@pytest.mark.parametrize("form", HUGE)
def test_huge_declared_size_is_refused_from_the_header(form):
    failure = refusal(HUGE[form])
    assert failure.cause == Cause.TOO_LARGE
    assert "16,000 x 16,000 pixels is over the limit of 250 million" in failure.message


def test_huge_declared_webp_is_refused():
    sizes = (95 | 63 << 14,), (15_999 | 15_999 << 14,)
    assert refusal(redeclared("webp lossless", ("<I", *sizes))).cause == Cause.TOO_LARGE


def test_file_over_the_byte_limit_is_refused():
    failure = refusal(bytes(MAX_IMAGE_BYTES + 1))
    assert failure.cause == Cause.TOO_LARGE
    assert "128 MiB" in failure.message


@pytest.mark.filterwarnings("error")
def test_photo_of_200_megapixels_is_read():
    photo = Image.new("L", (16_320, 12_240), 200)
    photo.paste(30, (8160, 0, 16_320, 12_240))
    exif = Image.Exif()
    exif[274] = 6
    page = decode(encode(photo, "JPEG", exif=exif))
    assert (page.width, page.height) == (12_240, 16_320)
    assert page.pixels.shape == (1020, 765)
    assert page.pixels[[0, -1], 0].tolist() == [200, 30]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("form", EVERY_FORM)
def test_pillows_own_pixel_limit_is_neither_used_nor_changed(monkeypatch, form):
    usual = decode(EVERY_FORM[form]).pixels
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    assert np.array_equal(decode(EVERY_FORM[form]).pixels, usual)
    assert Image.MAX_IMAGE_PIXELS == 100
    with pytest.raises(Image.DecompressionBombError):
        Image.open(io.BytesIO(EVERY_FORM["bmp"]))


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "PDF"])
@pytest.mark.parametrize(("long_side", "reduced"), [(30, 30), (1800, 1800), (4000, 1000)])
def test_long_side_is_reduced_to_about_max_side_and_never_enlarged(kind, long_side, reduced):
    page = decode(encode(GREY.resize((long_side, 24)), kind, resolution=300))
    assert (page.width, page.height) == (long_side, 24)
    assert page.pixels.shape[:2] == (24 * reduced // long_side, reduced)


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "PDF"])
def test_reduction_keeps_a_hairline_as_a_faint_stroke(kind):
    scan = np.full((400, 400), 255, np.uint8)
    scan[:, 201] = 0
    page = decode(encode(Image.fromarray(scan), kind, resolution=300), max_side=100)
    assert (255 - page.pixels[50].astype(int)).sum() == pytest.approx(64, abs=12)


def test_strip_one_pixel_high_is_still_an_image():
    assert decode(np.zeros((1, 10_000), np.uint8), max_side=100).pixels.shape == (1, 90)
