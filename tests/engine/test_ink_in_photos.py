"""Ink finding on printed paper, in shadow, and among what else a camera sees."""

import cv2
import numpy as np
import pytest

from benchmarks.accuracy import scenes
from inkdigit_engine.decode import decode
from inkdigit_engine.ink import find_ink
from tests.drawing import draw_digit
from tests.scenery import shot

DIGITS = list("0123456789")


def marks_of(digit, side=90, frame=180, pen=0.04):
    ink = 1 - np.asarray(draw_digit(digit, side, pen=pen), np.float32) / 255
    return np.pad(ink, (frame - side) // 2)


def photo(marks, light=1.0, contrast=0.7):
    return shot(marks, np.random.default_rng(0), light, (contrast, contrast), grain=2)


def box_of(image):
    box = find_ink(decode(image)).box
    return box.left, box.top, box.width, box.height


def shadow(shape):
    light = np.ones((180, 180), np.float32)
    if shape == "disc":
        return cv2.circle(light, (50, 20), 80, 0.5, cv2.FILLED)
    corners = {
        "wedge": [(95, 95), (10, 180), (180, 180)],
        "corner": [(70, 0), (75, 110), (180, 105), (180, 0)],
    }
    return cv2.fillPoly(light, [np.array(corners[shape])], 0.5)


@pytest.mark.parametrize("scene", scenes.SCENES[1:5], ids=lambda scene: scene.__name__)
def test_digits_are_read_on_printed_paper_and_in_shadow(latin, scene):
    inks = [marks_of(digit, 200, 200)[20:-20, 20:-20] for digit in DIGITS]
    results = latin.classify([scene(ink, seed) for seed, ink in enumerate(inks)])
    assert [result.label for result in results] == DIGITS


@pytest.mark.parametrize("shape", ["wedge", "corner", "disc"])
@pytest.mark.parametrize("digit", "147")
def test_a_hard_shadow_is_no_part_of_the_digit(shape, digit):
    marks = marks_of(digit)
    # The very tip of a wedge is no wider than the pen, and stays.
    assert box_of(photo(marks, shadow(shape))) == pytest.approx(box_of(photo(marks)), abs=7)


def test_ink_is_as_strong_in_a_shadow_as_beside_it():
    marks = cv2.line(np.zeros((180, 180), np.float32), (90, 30), (90, 150), 1, 5)
    light = np.where(np.arange(180) < 90, 1, 0.55)[:, None] * np.ones(180)
    ink = find_ink(decode(photo(marks, light))).pixels
    assert ink[-40:-10].mean() == pytest.approx(ink[10:40].mean(), rel=0.1)


def test_a_fat_8_is_not_a_dark_card_with_two_white_marks():
    marks = np.zeros((160, 160), np.float32)
    for y in (62, 98):
        cv2.ellipse(marks, (80, y), (24, 17), 0, 0, 360, 1, 15)
    assert box_of(photo(marks)) == pytest.approx((48, 37, 65, 87), abs=3)


@pytest.mark.parametrize("degrees", [360, 345])
def test_a_ringed_digit_is_read(latin, degrees):
    ringed = [cv2.ellipse(marks_of(d), (90, 90), (62, 68), 0, 0, degrees, 1, 3) for d in DIGITS]
    assert [result.label for result in latin.classify(list(map(photo, ringed)))] == DIGITS


@pytest.mark.parametrize(
    "ends", [((90, 88), (90, 92)), ((108, 45), (72, 135))], ids=["dot", "slash"]
)
def test_a_0_that_holds_a_mark_is_not_a_ring(ends):
    marks = cv2.ellipse(np.zeros((180, 180), np.float32), (90, 90), (48, 58), 0, 0, 360, 1, 3)
    assert box_of(photo(cv2.line(marks, *ends, 1, 3)))[2:] == pytest.approx((100, 120), abs=3)


def comb():
    marks = np.zeros((180, 180), np.float32)
    marks[40:42] = marks[138:140] = marks[40:140, 45:47] = marks[40:140, 133:135] = 0.8
    return marks


def test_the_walls_of_a_row_of_cells_are_left_out():
    marks = marks_of(3)
    assert box_of(photo(np.maximum(marks, comb()))) == pytest.approx(box_of(photo(marks)), abs=2)


def test_an_empty_row_of_cells_is_blank():
    assert find_ink(decode(photo(comb()))) is None


def test_faint_pencil_in_a_black_box_is_found():
    marks = cv2.rectangle(0.14 * marks_of(2), (30, 30), (150, 150), 1, 3)
    assert box_of(photo(marks, contrast=0.9)) == pytest.approx(box_of(photo(marks_of(2))), abs=3)


@pytest.mark.parametrize("pitch", [9, 14, 30])
def test_a_digit_on_a_dark_grid_keeps_its_strokes(latin, pitch):
    light = np.ones((72, 72), np.float32)
    light[4::pitch] = light[:, 4::pitch] = 0.55
    results = latin.classify([photo(marks_of(digit, 72, 72), light) for digit in DIGITS])
    assert [result.label for result in results] == DIGITS


@pytest.mark.parametrize("tilt", [0, 2, 7])
def test_empty_squared_paper_is_blank(tilt):
    across = np.ones((600, 600), np.float32)
    across[::60] = across[1::60] = across[2::60] = 0.5
    turn = cv2.getRotationMatrix2D((300, 300), tilt, 1)
    light = cv2.warpAffine(across * across.T, turn, (600, 600))[100:500, 100:500]
    assert find_ink(decode(photo(0 * light, light))) is None


def test_a_pen_that_comes_in_from_the_edge_is_left_out():
    marks = marks_of(3, pen=0.06)
    pen = cv2.line(marks.copy(), (125, 125), (200, 170), 1, 9)
    assert box_of(photo(pen)) == pytest.approx(box_of(photo(marks)), abs=2)


def test_a_fat_1_is_kept_beside_a_faint_scrap_of_wood_grain():
    marks = cv2.line(np.zeros((180, 180), np.float32), (125, 60), (120, 130), 1, 12)
    grain = cv2.polylines(marks.copy(), [np.array([(20, 40), (60, 47), (20, 54)])], False, 0.4, 1)
    assert box_of(photo(grain)) == pytest.approx(box_of(photo(marks)), abs=2)
