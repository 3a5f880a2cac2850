import random

import numpy as np
import pytest
from PIL import Image, ImageFile

from inkdigit_engine.decode import decode
from inkdigit_engine.errors import ImageError
from inkdigit_engine.result import Cause
from tests.drawing import encode
from tests.engine.decode.files import EVERY_FORM, F, png, refusal

# Pillow warns of damaged tags through `warnings`, which the host program controls.
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:PIL")

NOISE = Image.fromarray(np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8))
JPEG = encode(NOISE, "JPEG")


def test_empty_file_is_called_empty():
    failure = refusal(b"")
    assert failure.cause == Cause.UNREADABLE
    assert "empty" in failure.message


@pytest.mark.parametrize("text", [b"<!DOCTYPE html>", b"BMW service record, second owner"])
def test_text_is_not_an_image(text):
    assert refusal(text).cause == Cause.UNSUPPORTED


@pytest.mark.parametrize("host_loads_truncated", [False, True])
@pytest.mark.parametrize("form", EVERY_FORM)
def test_truncated_file_is_refused_or_lost_no_pixel(monkeypatch, capfd, form, host_loads_truncated):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", host_loads_truncated)
    data = EVERY_FORM[form]
    assert refusal(data[: len(data) // 3]).cause == Cause.UNREADABLE
    for length in np.linspace(20, len(data) - 4, 16, dtype=int):
        try:
            page = decode(data[:length])
        except ImageError as error:
            assert error.failure.cause == Cause.UNREADABLE
        else:
            np.testing.assert_array_equal(page.pixels, decode(data).pixels)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    "data",
    [
        JPEG[:1500] + b"\xff\xd9",
        JPEG[:1500].ljust(len(JPEG), b"\0"),
        JPEG[:1500] + JPEG[1000:],
        png(96, 64, F[:32]),
        png(96, 64, F)[:-17] + b"?" + png(96, 64, F)[-16:],
        encode(NOISE, "PDF").replace(JPEG[1500:1502], b"\xff\xd9"),
    ],
    ids=["jpeg closed early", "jpeg zeroed", "jpeg spliced", "png short", "png flipped", "pdf"],
)
def test_damage_that_other_decoders_paint_over_is_refused(data):
    failure = refusal(data)
    assert failure.cause == Cause.UNREADABLE
    assert "truncated or corrupt" in failure.message


def test_damaged_fax_is_refused():
    fax = encode(NOISE.convert("1"), "TIFF", compression="group4")
    assert refusal(fax[:200] + b"\x02\x01" * 50 + fax[300:]).cause == Cause.UNREADABLE


@pytest.mark.parametrize(
    "data",
    [
        JPEG + b"a motion photo's video",
        JPEG[:-2] + b"\1" * 9 + JPEG[-2:],
        JPEG[:-2] + bytes(500) + JPEG[-2:],
        JPEG[:20] + bytes(3) + JPEG[20:],
        JPEG[:11] + b"\2" + JPEG[12:],
        JPEG.replace(b"\x03\x11\x00\x3f\x00", b"\x03\x11\x00\x00\x00"),
    ],
    ids=["trailer", "stray bytes", "padding", "gap in header", "jfif 2", "zeroed scan header"],
)
def test_careless_but_whole_jpeg_is_read(capfd, data):
    assert data != JPEG
    np.testing.assert_array_equal(decode(data, 32).pixels, decode(JPEG, 32).pixels)
    assert capfd.readouterr().err == ""


def mutated(data, chance):
    damaged = bytearray(data)
    for _ in range(chance.randint(1, 4)):
        # Half of the damage goes to the header, where most of a parser's decisions are.
        at = chance.randrange(min(len(damaged), chance.choice([200, len(damaged)])))
        damaged[at : at + chance.choice([0, 1, 1, 1, 4])] = chance.randbytes(
            chance.choice([1, 1, 4])
        )
    return bytes(damaged)


@pytest.mark.parametrize("form", EVERY_FORM)
def test_mutated_file_gives_a_page_or_an_image_error_and_prints_nothing(capfd, form):
    chance = random.Random(form)
    for _ in range(40):
        try:
            pixels = decode(mutated(EVERY_FORM[form], chance)).pixels
        except ImageError as error:
            assert error.failure.message.endswith(".")
        else:
            assert pixels.dtype == np.uint8
            assert pixels.size > 0
            assert pixels.shape[2:] in [(), (3,)]
            assert pixels.flags.c_contiguous
    assert capfd.readouterr() == ("", "")
