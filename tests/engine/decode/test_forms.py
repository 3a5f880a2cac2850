import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image, TiffImagePlugin

from inkdigit_engine.decode import decode
from inkdigit_engine.decode.pipeline import decode_pages
from inkdigit_engine.result import Cause
from tests.drawing import encode
from tests.engine.decode.files import (
    BLUE,
    EVERY_FORM,
    GREY,
    INK,
    LOSSLESS,
    LOSSY,
    ONE_BIT,
    RGB,
    F,
    chunk,
    deep_tiff,
    difference,
    heic,
    png,
    refusal,
    with_opencv,
)


@pytest.mark.parametrize("form", LOSSLESS)
def test_lossless_form_gives_the_exact_grey_pixels(form):
    page = decode(LOSSLESS[form])
    np.testing.assert_array_equal(page.pixels, F, strict=True)
    assert (page.width, page.height) == (96, 64)
    assert page.pixels.flags.c_contiguous


@pytest.mark.parametrize("form", LOSSY)
def test_lossy_form_gives_the_picture(form):
    page = decode(LOSSY[form])
    assert difference(page, F) < 2
    assert (page.width, page.height) == (96, 64)
    assert page.pixels.flags.c_contiguous


@pytest.mark.parametrize("form", ONE_BIT)
def test_one_bit_form_gives_black_and_white(form):
    np.testing.assert_array_equal(decode(ONE_BIT[form]).pixels, np.where(INK, 0, 255))


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "TIFF", "WEBP", "AVIF", "BMP", "GIF", "PDF"])
def test_colour_is_kept_with_red_first(kind):
    assert difference(decode(encode(Image.fromarray(BLUE), kind, resolution=300)), BLUE) < 5


@pytest.mark.parametrize("kind", ["JPEG", "TIFF"])
def test_cmyk_keeps_its_colours(kind):
    assert difference(decode(encode(Image.fromarray(BLUE).convert("CMYK"), kind)), BLUE) < 5


@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
@pytest.mark.parametrize("suffix", [".png", ".tif", ".pnm"])
@pytest.mark.parametrize("picture", [F, BLUE], ids=["grey", "colour"])
def test_sixteen_bit_file_is_scaled_from_the_bits_in_use(picture, suffix, bits):
    samples = np.rint(picture / 255 * (2**bits - 1)).astype(np.uint16)
    np.testing.assert_array_equal(decode(with_opencv(suffix, samples)).pixels, picture)


def test_float_colour_tiff_is_scaled():
    assert difference(decode(with_opencv(".tif", np.float32(BLUE / 255))), BLUE) < 1


@pytest.mark.parametrize(
    "changes",
    [{284: 2}, {262: 1, 277: 2, 338: 2}, {277: 31}],
    ids=["planar", "grey + alpha", "multispectral"],
)
def test_deep_tiff_that_no_decoder_reads_is_refused_not_scrambled(changes):
    assert refusal(deep_tiff(BLUE, changes)).cause == Cause.UNSUPPORTED


def test_twelve_bit_jpeg_is_called_unsupported():
    data = LOSSY["jpeg rgb"].replace(b"\xff\xc0\0\x11\x08", b"\xff\xc1\0\x11\x0c")
    assert refusal(data).cause == Cause.UNSUPPORTED


def test_png_with_flawed_metadata_is_read():
    extra = (
        chunk(b"iCCP", b"\0\7junk") + chunk(b"gAMA", b"\1") + chunk(b"tEXt", b"a\0b")[:-1] + b"?"
    )
    np.testing.assert_array_equal(decode(png(96, 64, F, extra=extra)).pixels, F)


@pytest.mark.parametrize("kind", ["PNG", "GIF", "WEBP", "AVIF"])
def test_animation_is_refused(kind):
    failure = refusal(encode(RGB, kind, save_all=True, append_images=[RGB.rotate(180)]))
    assert failure.cause == Cause.UNSUPPORTED
    assert "animation" in failure.message


@pytest.mark.parametrize("kind", ["TIFF", "PDF"])
def test_several_pages_are_refused_with_their_count(kind):
    failure = refusal(encode(RGB, kind, save_all=True, append_images=[RGB, RGB]))
    assert failure.cause == Cause.UNSUPPORTED
    assert f"{kind} file has 3 pages" in failure.message


def test_tiff_page_in_colour_is_read_after_one_with_a_palette():
    data = encode(RGB.convert("P"), "TIFF", save_all=True, append_images=[RGB.copy()])
    _, second = decode_pages(data, 1024)
    np.testing.assert_array_equal(second.pixels, decode(encode(RGB)).pixels)


def test_heic_of_several_images_is_refused():
    assert "HEIC file has 2 images" in refusal(heic("two-images")).message


def test_heic_with_auxiliary_images_is_one_image():
    assert difference(decode(heic("alpha-and-thumbnail")), np.where(INK, 20, 255)) < 2


@pytest.mark.parametrize("thumbnail_first", [False, True])
def test_thumbnail_in_a_tiff_is_not_a_page(tmp_path, thumbnail_first):
    parts = [(GREY, {}), (GREY.reduce(4), {254: 1})]
    with TiffImagePlugin.AppendingTiffWriter(tmp_path / "scan.tif", new=True) as writer:
        for image, tags in reversed(parts) if thumbnail_first else parts:
            image.save(writer, "TIFF", tiffinfo=tags)
            writer.newFrame()
    np.testing.assert_array_equal(decode((tmp_path / "scan.tif").read_bytes()).pixels, F)


def test_tiff_that_offers_only_a_thumbnail_is_refused():
    assert "camera raw" in refusal(encode(GREY, "TIFF", tiffinfo={254: 1})).message


def test_pdf_with_a_password_is_refused():
    keys = b"/O <%b> /U <%b>" % (b"11" * 32, b"22" * 32)
    lock = b"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 %b >> /Root" % keys
    failure = refusal(LOSSY["pdf"].replace(b"/Root", lock))
    assert failure.cause == Cause.UNSUPPORTED
    assert "password" in failure.message


@pytest.mark.parametrize("kind", ["EPS", "PCX", "ICO", "TGA", "JPEG2000"])
def test_unlisted_format_is_not_opened(kind):
    failure = refusal(encode(RGB, kind))
    assert failure.cause == Cause.UNSUPPORTED
    assert "PNG, JPEG" in failure.message


def test_threads_get_the_same_pages():
    files = list(EVERY_FORM.values()) + [LOSSY["pdf"]] * 30
    with ThreadPoolExecutor(8) as pool:
        for data, page in zip(files, pool.map(decode, files), strict=True):
            np.testing.assert_array_equal(page.pixels, decode(data).pixels)


def modules_after(code, stdin=b""):
    script = f"import sys; {code}; print(*sys.modules)"
    output = subprocess.check_output([sys.executable, "-c", script], input=stdin)
    return set(output.decode().split())


def test_encoding_imports_no_decoder():
    modules = modules_after(
        "import numpy; from inkdigit_engine.decode import formats, memory;"
        "memory.encode(numpy.eye(3))"
    )
    assert not modules & {"cv2", "onnxruntime", "pi_heif", "pypdfium2"}


def test_plain_png_imports_no_slow_decoder():
    modules = modules_after(
        "from inkdigit_engine.decode import decode; decode(sys.stdin.buffer.read())",
        LOSSLESS["png rgb"],
    )
    assert not modules & {"PIL", "pi_heif", "pypdfium2"}
