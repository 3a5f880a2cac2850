"""PNG forms that Pillow can't write, or reads wrongly."""

import struct
import zlib

import numpy as np
import pytest

from inkdigit_engine.decode.png import read
from tests.engine.decode.files import chunk, png, refusal

CHANNELS = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}
FORMS = [
    *[(0, depth) for depth in (1, 2, 4, 8, 16)],
    *[(3, depth) for depth in (1, 2, 4, 8)],
    *[(colour_type, depth) for colour_type in (2, 4, 6) for depth in (8, 16)],
]
# The first row and column of each pass, and its steps.
ADAM7 = [
    *[(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4)],
    *[(2, 0, 4, 2), (0, 1, 2, 2), (1, 0, 2, 1)],
]


def packed(row, depth):
    bits = np.unpackbits(row.astype(">u2").reshape(-1, 1).view(np.uint8), axis=1)
    return b"\0" + np.packbits(bits[:, -depth:]).tobytes()


def written(samples, colour_type, depth, interlaced, extra):
    height, width, _ = samples.shape
    passes = [samples[y::dy, x::dx] for y, x, dy, dx in ADAM7] if interlaced else [samples]
    rows = b"".join(packed(row, depth) for each in passes for row in each)
    header = chunk(b"IHDR", struct.pack(">IIBB2xB", width, height, depth, colour_type, interlaced))
    pixels = chunk(b"IDAT", zlib.compress(rows))
    return b"\x89PNG\r\n\x1a\n" + header + extra + pixels + chunk(b"IEND")


def as_rgba(pixels):
    pixels = np.atleast_3d(pixels)
    if pixels.shape[2] in (1, 3):
        pixels = np.dstack([pixels, np.full(pixels.shape[:2], 255)])
    return pixels if pixels.shape[2] == 4 else pixels[..., [0, 0, 0, 1]]


@pytest.mark.parametrize("keyed", [False, True])
@pytest.mark.parametrize("interlaced", [False, True])
@pytest.mark.parametrize(("colour_type", "depth"), FORMS)
def test_every_form_gives_its_samples_whatever_its_metadata(
    capfd, colour_type, depth, interlaced, keyed
):
    chance = np.random.default_rng(0)
    samples = chance.integers(0, 2**depth, (13, 17, CHANNELS[colour_type]))
    if colour_type == 3:
        palette = chance.integers(0, 256, (2**depth, 4), np.uint8)
        colours, key = palette[:, :3].tobytes(), palette[:, 3].tobytes()
        expected = as_rgba(palette[samples[..., 0], : 3 + keyed])
    else:
        colours, key = b"", samples[0, 0].astype(">u2").tobytes()
        expected = as_rgba(np.rint(samples * 255 / (2**depth - 1)))
        if keyed and colour_type in (0, 2):
            expected[(samples == samples[0, 0]).all(axis=2), 3] = 0
    extra = chunk(b"iCCP", b"broken\0\1") + chunk(b"PLTE", colours) + chunk(b"tRNS", key) * keyed
    pixels = read(written(samples, colour_type, depth, interlaced, extra)).pixels
    np.testing.assert_array_equal(as_rgba(pixels), expected)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(("key", "alpha"), [(b"\0", 255), (b"\0\7" * 3, 0)])
def test_a_key_colour_that_is_too_short_is_ignored_and_one_too_long_is_cut(key, alpha):
    pixels = read(png(2, 1, [[7, 9]], extra=chunk(b"tRNS", key))).pixels
    assert as_rgba(pixels).tolist() == [[[7, 7, 7, alpha], [9, 9, 9, 255]]]


@pytest.mark.parametrize("depth", [4, 8])
def test_indices_without_a_palette_are_refused(depth):
    assert "truncated or corrupt" in refusal(png(1, 1, [[0]], depth, colour_type=3)).message
