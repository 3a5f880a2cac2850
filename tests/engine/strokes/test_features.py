import cv2
import numpy as np
import pytest

from inkdigit_engine.decode import decode
from inkdigit_engine.model_file import Input
from inkdigit_engine.preprocessing import preprocessing_for
from inkdigit_engine.strokes import find_strokes
from inkdigit_engine.strokes.features import feature_tile
from tests.drawing import draw_digit
from tests.engine.strokes.shapes import line, ring

STROKES = Input("strokes")


def features(image, wanted=STROKES):
    return preprocessing_for(wanted)(decode(image), wanted)[0].astype(float)


def slanted(image):
    shear = np.array([[1, -0.3, 14], [0, 1, 0]])
    return cv2.warpAffine(np.asarray(image), shear, image.size, borderValue=255)


def test_digit_in_another_slant_size_and_pen_is_nearest_to_itself():
    plain = np.array([features(draw_digit(digit)) for digit in range(10)])
    others = [features(slanted(draw_digit(digit, pen=0.025, height=0.5))) for digit in range(10)]
    nearest = [np.square(plain - other).sum(axis=(1, 2)).argmin() for other in others]
    assert nearest == list(range(10))


def test_upright_bar_lights_the_vertical_axis_and_no_bend():
    page = np.full((60, 60), 255, np.uint8)
    page[10:50, 28:33] = 0
    maps = features(page).reshape(4, 7, 4, 7).max(axis=(1, 3))
    assert sorted(np.argsort(maps[:2].ravel())[-2:]) == [2, 6]
    assert maps[2].argmax() == 2
    assert maps[3].max() < 20


def test_left_of_a_ring_curves_towards_the_right():
    rightwards = features(draw_digit(0))[21:, :7]
    assert rightwards[:, :3].sum() > 2 * rightwards[:, 4:].sum()


def test_blank_page_has_no_features():
    assert preprocessing_for(STROKES)(decode(np.full((50, 50), 255, np.uint8)), STROKES) is None


@pytest.mark.parametrize(("width", "height"), [(4, 4), (30, 21), (64, 64)])
def test_tile_has_the_size_that_the_model_asks_for(width, height):
    tile = features(draw_digit(3), Input("strokes", width=width, height=height))
    assert tile.shape == (height, width)
    assert tile.any()


def test_version_1_still_gives_the_features_that_stored_models_learnt_from():
    tile = np.maximum(ring(6), line(20 + 13j, 16 + 26j))
    means = feature_tile(find_strokes(tile), 28, 28).reshape(4, 7, 4, 7).mean(axis=(1, 3))
    released = [[71, 54, 50, 70], [71, 50, 51, 71], [71, 55, 58, 74], [28, 30, 24, 28]]
    assert means == pytest.approx(np.array(released), abs=1)
