import numpy as np
import pytest
from PIL import Image, ImageDraw

from inkdigit_engine.decode import decode
from tests.drawing import draw_digit, encode
from tests.engine.decode.files import GREY, INK, F, chunk, difference, png


def strokes(colour, alpha, hidden=None):
    colours = np.where(alpha[..., None] > 0, colour, colour if hidden is None else hidden)
    return Image.fromarray(np.dstack([colours, alpha]).astype(np.uint8))


def outline(shape):
    mask = Image.new("L", (128, 128))
    canvas = ImageDraw.Draw(mask)
    match shape:
        case "margins":
            canvas.rectangle((30, 24, 98, 104), 255)
        case "corners":
            canvas.rounded_rectangle((0, 0, 127, 127), 24, 255)
        case "tilted":
            canvas.polygon([(24, 4), (124, 22), (104, 124), (4, 106)], 255)
        case "disc":
            canvas.ellipse((4, 4, 124, 124), 255)
    return np.asarray(mask)


def sheet(picture, shape):
    return encode(strokes(np.dstack([picture] * 3), outline(shape), hidden=0))


@pytest.mark.parametrize("digit", range(10))
@pytest.mark.parametrize("pen", [0.02, 0.2])
@pytest.mark.parametrize("hidden", [0, 255])
def test_black_strokes_go_on_white_and_white_on_black(digit, pen, hidden):
    drawn = np.asarray(draw_digit(digit, pen=pen, height=0.8))
    for colour, expected in [(0, drawn), (255, 255 - drawn)]:
        page = decode(encode(strokes((colour,) * 3, 255 - drawn, hidden)))
        np.testing.assert_array_equal(page.pixels, expected)


@pytest.mark.parametrize(
    ("colour", "backdrop"),
    [((0, 0, 255), 255), ((255, 0, 0), 255), ((255, 255, 0), 0), ((0, 255, 0), 0)],
)
def test_coloured_strokes_get_the_backdrop_that_contrasts(colour, backdrop):
    page = decode(encode(strokes(colour, INK * 255, hidden=0)))
    np.testing.assert_array_equal(page.pixels, np.where(INK[..., None], colour, backdrop))


@pytest.mark.parametrize("kind", ["PNG", "WEBP", "AVIF", "TIFF", "GIF"])
def test_every_format_with_transparency_honours_it(kind):
    page = decode(encode(strokes((0, 0, 0), INK * 255), kind))
    assert difference(page, np.where(INK, 0, 255)) < 2


@pytest.mark.parametrize(
    "data",
    [
        encode(strokes((0, 0, 0), INK * 255).convert("LA")),
        encode(GREY, transparency=230),
        encode(GREY.convert("RGB"), transparency=(230, 230, 230)),
        encode(Image.fromarray(F * np.uint16(257)), transparency=230 * 257),
        png(96, 64, np.uint8(INK), 8, 3, chunk(b"PLTE", bytes(6)) + chunk(b"tRNS", b"\0")),
        png(96, 64, np.packbits(~INK, axis=1), 1, extra=chunk(b"tRNS", b"\0\1")),
    ],
    ids=["grey + alpha", "grey key", "colour key", "16-bit key", "palette", "1-bit key"],
)
def test_every_kind_of_png_transparency_is_honoured(data):
    pixels = decode(data).pixels
    assert (pixels[~INK] == 255).all()
    assert (pixels[INK] <= 20).all()


def test_translucent_strokes_stay_faint():
    page = decode(encode(strokes((0, 0, 0), INK * 60)))
    np.testing.assert_array_equal(page.pixels, np.where(INK, 195, 255))


@pytest.mark.parametrize("columns", [slice(12, 18), slice(2, 26)], ids=["thin", "edge to edge"])
def test_plain_one_is_not_mistaken_for_a_sheet(columns):
    alpha = np.zeros((84, 28), np.uint8)
    alpha[2:-2, columns] = 255
    np.testing.assert_array_equal(decode(strokes((0, 0, 0), alpha)).pixels, 255 - alpha)


def test_white_eraser_marks_do_not_hide_black_ink():
    image = strokes((0, 0, 0), INK * 255)
    ImageDraw.Draw(image).line([(80, 0), (80, 63)], "white", 24)
    np.testing.assert_array_equal(decode(image).pixels, np.where(INK, 0, 255))


def test_strokes_cut_out_of_a_plain_sheet_are_seen():
    page = decode(encode(strokes((255, 255, 255), ~INK * 255)))
    np.testing.assert_array_equal(page.pixels, np.where(INK, 0, 255))


@pytest.mark.parametrize("shape", ["margins", "corners", "tilted", "disc"])
@pytest.mark.parametrize(("paper", "ink"), [(255, 0), (180, 140), (30, 250)])
def test_transparent_margins_become_more_paper(shape, paper, ink):
    picture = np.where(np.asarray(draw_digit(3, 128, height=0.45)) < 128, ink, paper)
    np.testing.assert_array_equal(decode(sheet(picture, shape)).pixels, picture)


def test_drop_shadow_round_a_sheet_goes():
    drawn = np.asarray(draw_digit(6, 128, height=0.45))
    inside = outline("margins") > 0
    alpha = np.where(inside, 255, np.roll(inside, (6, 6), (0, 1)) * 150).astype(np.uint8)
    np.testing.assert_array_equal(decode(np.dstack([drawn * inside, alpha])).pixels, drawn)


def test_fat_digit_in_many_colours_is_not_mistaken_for_a_sheet():
    ink = np.asarray(draw_digit(8, 128, pen=0.22, height=0.75)) < 128
    shades = np.tile(np.arange(128, dtype=np.uint8), (128, 1))
    page = decode(np.dstack([shades, ink * np.uint8(255)]))
    np.testing.assert_array_equal(page.pixels, np.where(ink, shades, 255))


def test_margins_continue_the_shading_of_the_sheet():
    shaded = np.tile(np.arange(110, 238), (128, 1))
    assert np.abs(np.diff(decode(sheet(shaded, "tilted")).pixels.astype(int))).max() < 12


@pytest.mark.parametrize("shape", ["corners", "tilted", "disc"])
def test_blank_sheet_with_transparent_corners_stays_blank(shape):
    assert (decode(sheet(np.full((128, 128), 240), shape)).pixels == 240).all()


def test_wholly_transparent_image_is_blank_whatever_it_hides():
    assert (decode(np.dstack([F, np.zeros_like(F)])).pixels == 255).all()


@pytest.mark.parametrize("mode", ["RGBA", "LA"])
def test_hidden_colour_does_not_leak_into_a_reduced_hairline(mode):
    alpha = np.zeros((256, 256), np.uint8)
    alpha[32:224, 100] = alpha[32, 40:100] = 255
    page = decode(encode(strokes((0, 0, 0), alpha, hidden=255).convert(mode)), max_side=64)
    assert page.pixels[30, 24:27].tolist() == [255, 191, 255]
