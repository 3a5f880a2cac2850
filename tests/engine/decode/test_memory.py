import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from PIL import Image

from inkdigit_engine.decode import decode, memory
from inkdigit_engine.errors import ImageError
from inkdigit_engine.result import Cause
from tests.engine.decode.files import BLUE, GREY, INK, LOSSY, RGB, F, difference, refusal

GREY_ARRAYS = {
    "uint8": F,
    "column-major": np.asfortranarray(F),
    "trailing channel": F[..., None],
    "leading channel": F[None],
    "batch of one": F[None, None],
    "rgb": np.dstack([F] * 3),
    "rgba": np.dstack([F, F, F, np.full_like(F, 255)]),
    "uint16": F * np.uint16(257),
    "uint16 holding bytes": F.astype(np.uint16),
    "12 bits under a 16-bit alpha": np.dstack([F * 4095.0 / 255, F * 0.0 + 65535]).astype("u2"),
    "int64": F.astype(np.int64),
    "float16": np.float16(F / 255),
    "float 0-1": F / 255,
    "float 0-255": np.float32(F),
}
STRETCHED_ARRAYS = {
    "bool": ~INK,
    "mask of 0 and 1": np.uint8(~INK),
    "standardised": (~INK - 0.1307) / 0.3081,
    "-1 to 1": ~INK * 2.0 - 1,
    "0 to 16": ~INK * 16.0,
    "overshooting": ~INK * 1.1 - 0.05,
    "int8": np.where(INK, -128, 127).astype(np.int8),
}


def assert_same_page(first, second):
    np.testing.assert_array_equal(first.pixels, second.pixels, strict=True)
    assert (first.width, first.height) == (second.width, second.height)


@pytest.mark.parametrize("name", GREY_ARRAYS)
def test_array_gives_its_grey_levels(name):
    pixels = decode(GREY_ARRAYS[name]).pixels
    np.testing.assert_array_equal(pixels, F, strict=True)
    assert pixels.flags.c_contiguous


@pytest.mark.parametrize("name", STRETCHED_ARRAYS)
def test_array_on_another_scale_spans_black_to_white(name):
    np.testing.assert_array_equal(decode(STRETCHED_ARRAYS[name]).pixels, np.where(INK, 0, 255))


def test_channels_first_keeps_its_colours():
    np.testing.assert_array_equal(decode(BLUE.transpose(2, 0, 1) / 255).pixels, BLUE)


def test_page_survives_the_reuse_of_its_array():
    frame = F.copy()
    page = decode(frame)
    frame[:] = 0
    np.testing.assert_array_equal(page.pixels, F)


@pytest.mark.parametrize("wrap", [bytearray, memoryview])
def test_any_buffer_of_a_file_is_read(wrap):
    np.testing.assert_array_equal(decode(wrap(memory.encode(F))).pixels, F)


@pytest.mark.parametrize(
    ("image", "cause", "words"),
    [
        (np.full((8, 8), np.nan), Cause.UNREADABLE, "NaN"),
        (np.where(INK, np.inf, 0), Cause.UNREADABLE, "infinite"),
        (Image.new("F", (8, 8), np.nan), Cause.UNREADABLE, "NaN"),
        (np.zeros((0, 8)), Cause.UNREADABLE, "empty"),
        (Image.new("L", (0, 8)), Cause.UNREADABLE, "empty"),
        (np.zeros(784), Cause.UNSUPPORTED, "(784,)"),
        (np.zeros((10, 28, 28)), Cause.UNSUPPORTED, "(10, 28, 28)"),
        (np.zeros((2, 28, 28, 3)), Cause.UNSUPPORTED, "(2, 28, 28, 3)"),
        (np.zeros((8, 8), complex), Cause.UNSUPPORTED, "complex128"),
        (np.broadcast_to(np.uint8(0), (20_000, 20_000)), Cause.TOO_LARGE, "20,000 x 20,000"),
        ("seven.png", Cause.UNSUPPORTED, "str"),
        (None, Cause.UNSUPPORTED, "NoneType"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_image_is_refused_here_and_when_encoding(image, cause, words):
    failure = refusal(image)
    assert failure.cause == cause
    assert words in failure.message
    with pytest.raises(ImageError) as caught:
        memory.encode(image)
    assert caught.value.failure == failure


@pytest.mark.parametrize("mode", Image.MODES)
def test_pillow_image_of_any_mode_is_read_and_left_alone(mode):
    if mode.startswith("I;16"):
        order = ">u2" if mode == "I;16B" else "<u2"
        image = Image.frombytes(mode, GREY.size, (F * np.uint16(257)).astype(order).tobytes())
    else:
        start = {"La": GREY.convert("LA"), "RGBa": GREY.convert("RGBA"), "P": GREY, "PA": GREY}
        image = start.get(mode, RGB).convert(mode, dither=Image.Dither.NONE)
    before = image.mode, image.size, image.tobytes(), dict(image.info)
    page = decode(image)
    assert difference(page, np.where(INK, 0, 255) if mode == "1" else F) < 1.5
    assert_same_page(decode(memory.encode(image)), page)
    assert (image.mode, image.size, image.tobytes(), image.info) == before


def test_callers_jpeg_is_not_reduced_in_place():
    image = Image.open(io.BytesIO(LOSSY["jpeg rgb"]))
    assert decode(image, max_side=24).pixels.shape == (16, 24)
    assert np.asarray(image).shape == (64, 96, 3)


def test_pillow_image_of_a_truncated_file_is_refused():
    assert refusal(Image.open(io.BytesIO(LOSSY["jpeg rgb"][:-60]))).cause == Cause.UNREADABLE


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    arrays.arrays(
        st.sampled_from(["?", "u1", "i1", ">u2", "i4", "u8", "f2", "f4", "f8"]),
        arrays.array_shapes(min_dims=2, max_dims=3, max_side=7),
    ),
    st.integers(1, 8),
)
@pytest.mark.filterwarnings("error")
def test_encoded_array_decodes_as_the_array_does(array, max_side):
    try:
        page = decode(array, max_side)
    except ImageError:
        with pytest.raises(ImageError):
            memory.encode(array)
    else:
        assert_same_page(decode(memory.encode(array), max_side), page)
