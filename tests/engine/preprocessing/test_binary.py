import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis.extra.numpy import arrays

from inkdigit_engine.decode import decode
from inkdigit_engine.model_file import Input
from inkdigit_engine.preprocessing import preprocessing_for
from inkdigit_engine.result import Box
from tests.drawing import draw_digit

BINARY = Input("binary")


def prepare(image):
    return preprocessing_for(BINARY)(decode(image), BINARY)


@pytest.fixture
def broken_stroke():
    """Off centre, in two pieces, on the edge, and with a speck: all that `ink` would change."""
    tile = np.zeros((28, 28), np.uint8)
    tile[0:6, 3:5] = tile[7:12, 3:5] = tile[25, 20] = 255
    return tile


def test_tile_keeps_every_pixel_in_place(broken_stroke):
    tile, box = prepare(broken_stroke)
    assert np.array_equal(tile, broken_stroke)
    assert box == Box(3, 0, 18, 26)


def test_grey_is_cut_at_half():
    grey = np.zeros((28, 28), np.uint8)
    grey[10, 10:14] = 1, 127, 128, 254
    assert prepare(grey)[0][10, 10:14].tolist() == [0, 0, 255, 255]


@settings(derandomize=True, deadline=None, max_examples=40)
@given(arrays(np.uint8, (28, 28)))
def test_negative_gives_the_same_tile(grey):
    grey[13, 13:15] = 0, 255
    assert np.array_equal(prepare(grey)[0], prepare(255 - grey)[0])


def test_negative_gives_the_same_tile_when_the_border_is_half_ink():
    half = np.zeros((28, 28), np.uint8)
    half[14:] = 255
    assert np.array_equal(prepare(255 - half)[0], prepare(half)[0])


def test_colour_file_of_a_tile_is_that_tile(broken_stroke):
    assert np.array_equal(prepare(np.dstack([broken_stroke] * 3))[0], broken_stroke)


def test_enlargement_by_whole_pixels_is_undone(broken_stroke):
    tile, box = prepare(broken_stroke.repeat(10, axis=0).repeat(10, axis=1))
    assert np.array_equal(tile, broken_stroke)
    assert box == Box(30, 0, 180, 260)


@pytest.mark.parametrize("size", [20, 96, 280])
def test_any_other_image_has_its_ink_scaled_to_a_grey_tile(size):
    tile, _ = prepare(draw_digit(7, size, pen=0.08))
    assert len(np.unique(tile)) > 2
    assert 22 <= tile.any(axis=1).sum() <= 24


def test_writing_too_faint_to_cross_the_cut_is_not_blank():
    faint = 160 + np.asarray(draw_digit(7, 28, pen=0.08)) // 3
    assert prepare(faint)[0].any()


@pytest.mark.parametrize("level", [0, 128, 255])
def test_flat_tile_is_blank(level):
    assert prepare(np.full((28, 28), level, np.uint8)) is None
