import numpy as np
import pytest

from inkdigit_engine.decode import decode
from inkdigit_engine.model_file import Input
from inkdigit_engine.preprocessing import preprocessing_for


def tile(pixels, *arguments, **fields):
    wanted = Input(*arguments, **fields)
    found = preprocessing_for(wanted)(decode(pixels), wanted)
    return found and found[0]


def dark_bar():
    pixels = np.full((80, 40), 200, np.uint8)
    pixels[20:60, 16:24] = 90
    return pixels


def test_threshold_fits_the_long_edge_to_20_and_pads_to_28():
    expected = np.zeros((28, 28), np.uint8)
    expected[4:24, 9:19] = 255
    expected[9:19, 13:15] = 0
    assert np.array_equal(tile(dark_bar(), "threshold"), expected)


@pytest.mark.parametrize("pixels", [dark_bar(), 255 - dark_bar()])
def test_corrected_threshold_gives_light_ink_for_either_polarity(pixels):
    expected = np.zeros((28, 28), np.uint8)
    expected[9:19, 13:15] = 255
    assert np.array_equal(tile(pixels, "threshold-light-on-dark"), expected)


def test_resize_keeps_colour_and_stretches():
    red = np.full((10, 30, 3), (250, 10, 20), np.uint8)
    expected = np.full((6, 8, 3), (250, 10, 20))
    assert np.array_equal(tile(red, "resize", width=8, height=6, channels=3), expected)


def test_corrected_resize_takes_the_negative_of_dark_on_light():
    corrected = tile(dark_bar(), "resize-light-on-dark")
    assert (corrected[0, 0], corrected[14, 14]) == (55, 165)


@pytest.mark.parametrize("name", ["resize", "threshold"])
def test_flat_paper_is_blank(name):
    assert tile(np.full((30, 30), 240, np.uint8), name) is None
