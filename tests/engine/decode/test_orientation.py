import io

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from inkdigit_engine.decode import decode, memory
from tests.drawing import encode
from tests.engine.decode.files import F, deep_tiff, difference, heic

# How the EXIF standard says that an upright picture is stored under each orientation.
STORED = {
    1: F,
    2: F[:, ::-1],
    3: F[::-1, ::-1],
    4: F[::-1],
    5: F.T,
    6: F.T[::-1],
    7: F.T[::-1, ::-1],
    8: F.T[:, ::-1],
}
every_orientation = pytest.mark.parametrize("orientation", STORED)


def photo(orientation, kind, zoom=1, **options):
    exif = Image.Exif()
    exif[274] = orientation
    stored = STORED.get(orientation, F).repeat(zoom, 0).repeat(zoom, 1)
    return encode(Image.fromarray(stored), kind, exif=exif.tobytes(), **options)


def assert_upright(page, zoom=1):
    assert (page.width, page.height) == (96 * zoom, 64 * zoom)
    assert difference(page, F) < 2
    assert page.pixels.flags.c_contiguous


@every_orientation
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF", "TIFF"])
def test_file_is_turned_upright(kind, orientation):
    assert_upright(decode(photo(orientation, kind)))


@every_orientation
def test_heic_is_turned_upright_once(orientation):
    assert_upright(decode(heic(f"orientation-{orientation}")))


@every_orientation
def test_compressed_tiff_is_turned_upright_once(orientation):
    assert_upright(decode(photo(orientation, "TIFF", compression="tiff_lzw")))


@every_orientation
def test_sixteen_bit_colour_tiff_is_turned_upright_once(orientation):
    assert_upright(decode(deep_tiff(np.dstack([STORED[orientation]] * 3), {274: orientation})))


@every_orientation
def test_reduced_jpeg_reports_its_full_upright_size(orientation):
    assert_upright(decode(photo(orientation, "JPEG", zoom=4), max_side=96), zoom=4)


@every_orientation
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF"])
def test_pillow_image_is_turned_upright_here_and_on_a_server(kind, orientation):
    image = Image.open(io.BytesIO(photo(orientation, kind)))
    assert_upright(decode(image))
    assert_upright(decode(memory.encode(image)))
    assert_upright(decode(image))


def test_png_orientation_may_be_in_xmp():
    info = PngImagePlugin.PngInfo()
    info.add_itxt("XML:com.adobe.xmp", "<x><tiff:Orientation>6</tiff:Orientation></x>")
    assert_upright(decode(encode(Image.fromarray(STORED[6]), pnginfo=info)))


@pytest.mark.parametrize("orientation", [0, 9])
def test_meaningless_orientation_is_ignored(orientation):
    assert_upright(decode(photo(orientation, "JPEG")))


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_broken_exif_does_not_cost_the_picture(kind):
    assert_upright(decode(encode(Image.fromarray(F), kind, exif=b"Exif\0\0nonsense")))
