import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image, ImageOps

from inkdigit_engine.decode import decode
from inkdigit_engine.ink import find_ink
from tests import scenery
from tests.drawing import draw_digit

DIGITS = list("0123456789")


def ink_of(digit, pen=0.03):
    ink = ImageOps.invert(draw_digit(digit, 480, pen=pen))
    return np.asarray(ink.crop(ink.getbbox()), np.float32) / 255


def labels(model, images):
    return [result.label for result in model.classify(images)]


@pytest.mark.parametrize("scene", scenery.SCENES, ids=lambda scene: scene.__name__)
def test_digits_are_read_in_hard_surroundings(latin, scene):
    rng = np.random.default_rng(0)
    assert labels(latin, [scene(ink_of(digit), rng) for digit in DIGITS]) == DIGITS


@pytest.mark.parametrize("pen", [0.003, 0.02, 0.12])
def test_stroke_width_does_not_change_the_answer(latin, pen):
    assert labels(latin, [draw_digit(digit, 600, pen=pen) for digit in DIGITS]) == DIGITS


@pytest.mark.parametrize("pen", [0.02, 0.14])
def test_a_digit_that_touches_every_edge_is_read(latin, pen):
    crops = [np.uint8(255 - 255 * ink_of(digit, pen)) for digit in DIGITS]
    assert labels(latin, crops) == DIGITS


@pytest.mark.parametrize("scene", [scenery.shadowed, scenery.squared, scenery.edge_to_edge])
def test_either_polarity_gives_the_same_ink(scene):
    image = scene(ink_of(5), np.random.default_rng(1))[..., 0]
    dark, light = find_ink(decode(image)), find_ink(decode(255 - image))
    assert dark.box == light.box
    assert np.abs(dark.pixels.astype(int) - light.pixels).max() <= 2


def test_red_ink_on_green_paper_of_the_same_brightness_is_read(latin):
    image = ImageOps.colorize(draw_digit(6), black=(255, 40, 40), white=(0, 170, 40))
    assert np.ptp(np.asarray(image.convert("L"))) <= 2
    assert labels(latin, [image]) == ["6"]


def test_a_plain_1_from_edge_to_edge_is_not_a_ruled_line(latin):
    image = np.full((120, 90), 240, np.uint8)
    image[:, 43:48] = 30
    assert labels(latin, [image]) == ["1"]


def test_a_plain_1_on_squared_paper_is_kept(latin):
    image = np.full((300, 300), 240, np.uint8)
    image[20::50], image[:, 20::50] = 150, 150
    image[90:210, 143:148] = 30
    assert labels(latin, [image]) == ["1"]


def test_the_patchy_strokes_of_a_dry_pen_are_read(latin):
    grain = cv2.GaussianBlur(np.random.default_rng(0).standard_normal((160, 160)), (0, 0), 1.5)
    patchy = [np.where(grain < 0, np.uint8(255), draw_digit(d, 160, pen=0.08)) for d in DIGITS]
    assert labels(latin, patchy) == DIGITS


def test_the_long_base_of_a_2_is_not_an_underline(latin):
    image = np.full((160, 200), 255, np.uint8)
    bow = np.array([(65, 50), (85, 30), (110, 32), (118, 55), (90, 95), (45, 128), (170, 122)])
    cv2.polylines(image, [bow], False, 0, 4)
    (result,) = latin.classify([image])
    assert (result.label, result.box.width) == ("2", pytest.approx(130, abs=2))


def test_a_fat_digit_in_pieces_is_not_taken_for_the_paper():
    image = np.zeros((16, 16), np.uint8)
    image[0:3, 3:13], image[5:8, 2:14], image[10:13, 4:12] = 255, 255, 255
    assert find_ink(decode(image)).pixels[:3, 3:8].min() > 200


def test_a_detached_bar_stays_with_its_digit_and_a_speck_does_not():
    image = np.full((200, 200), 255, np.uint8)
    cv2.ellipse(image, (90, 125), (30, 30), 0, -130, 140, 0, 4)
    cv2.line(image, (72, 102), (76, 68), 0, 4)
    cv2.line(image, (88, 60), (140, 56), 0, 4)
    cv2.circle(image, (20, 180), 2, 0, cv2.FILLED)
    box = find_ink(decode(image)).box
    assert (box.left, box.top) == pytest.approx((65, 54), abs=2)
    assert (box.left + box.width, box.top + box.height) == pytest.approx((143, 158), abs=2)


def test_a_small_thin_circle_is_not_a_box_around_the_grain():
    rng = np.random.default_rng(2)
    for radius in range(12, 20):
        image = cv2.circle(np.full((50, 50), 200, np.uint8), (25, 25), radius, 90, 1, cv2.LINE_AA)
        box = find_ink(decode(np.uint8(image + rng.normal(0, 4, image.shape)))).box
        assert (box.width, box.height) == pytest.approx((2 * radius + 2,) * 2, abs=3)


def test_the_box_is_in_pixels_of_the_full_size_image():
    page = Image.new("L", (4000, 3000), 255)
    digit = draw_digit(8, 300)
    page.paste(digit, (3000, 500))
    left, top, right, bottom = ImageOps.invert(page).getbbox()
    box = find_ink(decode(page)).box
    found = box.left, box.top, box.left + box.width, box.top + box.height
    assert found == pytest.approx((left, top, right, bottom), abs=8)


@pytest.mark.parametrize("paper", ["white", "black", "grainy", "shadowed", "ruled"])
def test_empty_paper_is_blank(paper):
    rng = np.random.default_rng(3)
    nothing = np.zeros((200, 120), np.float32)
    image = {
        "white": lambda: np.full((64, 64), 255, np.uint8),
        "black": lambda: np.zeros((64, 64), np.uint8),
        "grainy": lambda: scenery.shot(nothing, rng, grain=6),
        "shadowed": lambda: scenery.shot(nothing, rng, light=np.linspace(1, 0.5, 120)[None, :]),
        "ruled": lambda: scenery.ruled(nothing, rng),
    }[paper]()
    assert find_ink(decode(image)) is None


@pytest.mark.parametrize("scene", [scenery.boxed, scenery.in_a_scanned_cell])
def test_an_empty_box_or_cell_is_blank(scene):
    rng = np.random.default_rng(4)
    for _ in range(4):
        assert find_ink(decode(scene(np.zeros((99, 99), np.float32), rng))) is None


def test_an_empty_sheet_on_a_table_is_blank():
    sheet = cv2.boxPoints(((320, 240), (260, 200), 12)).astype(np.int32)
    light = cv2.fillPoly(np.full((480, 640), 0.3, np.float32), [sheet], 1)
    assert find_ink(decode(scenery.shot(0 * light, np.random.default_rng(5), light=light))) is None


# A pen alone is the very picture of a 1.
@pytest.mark.parametrize(
    "scene",
    [s for s in scenery.SCENES if s != scenery.beside_a_pen_or_a_hole],
    ids=lambda scene: scene.__name__,
)
def test_surroundings_alone_are_never_a_sure_digit(latin, scene):
    rng = np.random.default_rng(4)
    results = latin.classify([scene(np.zeros((99, 99), np.float32), rng) for _ in range(5)])
    assert "sure" not in [result.status for result in results]


@pytest.mark.parametrize("digit", DIGITS)
def test_a_tile_cropped_to_its_strokes_keeps_them_all(digit):
    ink = ink_of(digit)
    size = round(28 * ink.shape[1] / len(ink)), 28
    tile = np.uint8(255 - 255 * cv2.resize(ink, size, interpolation=cv2.INTER_AREA))
    box = find_ink(decode(tile)).box
    assert (box.width, box.height) == pytest.approx(size, abs=1)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    blocks=arrays(
        np.uint8, st.tuples(st.integers(1, 9), st.integers(1, 9), st.sampled_from([1, 3]))
    ),
    width=st.integers(1, 450),
    height=st.integers(1, 450),
    interpolation=st.sampled_from([cv2.INTER_NEAREST, cv2.INTER_LINEAR]),
)
def test_any_picture_gives_no_ink_or_ink_inside_it(blocks, width, height, interpolation):
    ink = find_ink(decode(cv2.resize(blocks, (width, height), interpolation=interpolation)))
    if ink is not None:
        assert ink.pixels.size > 0
        assert 0 <= ink.box.left < ink.box.left + ink.box.width <= width
        assert 0 <= ink.box.top < ink.box.top + ink.box.height <= height


def test_the_long_bar_of_a_5_may_run_out_of_the_frame():
    tile = np.zeros((28, 28), np.uint8)
    cv2.polylines(tile, [np.array([(9, 12), (9, 17), (16, 19), (15, 25), (8, 24)])], False, 255, 2)
    cv2.line(tile, (10, 8), (27, 6), 255, 2)
    box = find_ink(decode(tile)).box
    assert (box.top, box.left + box.width) == (5, 28)


def test_a_fat_digit_in_a_tile_is_not_taken_for_a_thumb_beside_a_hairline():
    tile = np.zeros((28, 28), np.uint8)
    cv2.ellipse(tile, (10, 14), (5, 9), 0, 0, 360, 255, -1)
    cv2.line(tile, (22, 3), (22, 14), 255, 1)
    assert find_ink(decode(tile)).box.left == 5
