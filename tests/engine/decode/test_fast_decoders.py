"""PNG and JPEG files bypass Pillow, so Pillow is the reference for them."""

import io

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from inkdigit_engine.decode import decode
from tests.drawing import encode


@st.composite
def pictures(draw, modes):
    shape = draw(st.integers(1, 80)), draw(st.integers(1, 80)), 4
    samples = np.random.default_rng(draw(st.integers(0, 99))).integers(0, 256, shape, np.uint8)
    samples &= draw(st.sampled_from([0xFF, 0x80]))
    if draw(st.booleans()):
        samples[..., 1] = samples[..., 2] = samples[..., 0]
    if draw(st.booleans()):
        samples[..., 3] = 255
    return Image.fromarray(samples).convert(draw(st.sampled_from(modes)))


def both_ways(data, max_side=1024):
    return decode(data, max_side).pixels, decode(Image.open(io.BytesIO(data)), max_side).pixels


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    pictures(["1", "L", "LA", "P", "RGB", "RGBA"]),
    st.booleans(),
    st.integers(4, 100),
    st.sampled_from([2, 4, 16, 200]),
)
def test_png_gives_the_pixels_that_pillow_does(image, keyed, max_side, colours):
    options = {}
    if keyed and image.mode in ("L", "RGB"):
        options["transparency"] = image.getpixel((0, 0))
    elif image.mode == "P":
        image = image.convert("RGB").quantize(colours)
        if keyed:
            options["transparency"] = bytes(range(0, 256, 16))[:colours]
    np.testing.assert_array_equal(*both_ways(encode(image, **options), max_side), strict=True)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(pictures(["L", "RGB"]), st.integers(0, 2), st.booleans(), st.integers(10, 100))
def test_jpeg_gives_the_pixels_that_pillow_does(image, subsampling, progressive, quality):
    data = encode(image, "JPEG", subsampling=subsampling, progressive=progressive, quality=quality)
    np.testing.assert_array_equal(*both_ways(data), strict=True)
