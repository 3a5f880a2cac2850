import numpy as np
import pytest
from hypothesis import given, settings, strategies
from hypothesis.extra.numpy import arrays
from scipy import ndimage
from skimage.morphology import disk

from inkdigit_engine.ink.mending import closed
from inkdigit_training.examples import Examples
from inkdigit_training.studies.closings import ambiguous, ceiling, closings


@settings(derandomize=True, deadline=None, max_examples=60)
@given(arrays(bool, (12, 9)), strategies.integers(0, 3))
def test_closing_is_scipys_on_endless_paper_and_removes_no_ink(ink, radius):
    ours = closed(ink * np.uint8(255), radius) > 0
    assert np.array_equal(ours, ndimage.binary_closing(np.pad(ink, 9), disk(radius))[9:-9, 9:-9])
    assert ours[ink].all()


def test_ink_in_a_corner_is_left_as_it_is():
    ink = np.zeros((28, 28), np.uint8)
    ink[:2, :2] = ink[-2, -2] = 255
    assert np.array_equal(closed(ink, 3), ink)


@pytest.fixture
def bars():
    """Two bars, three pixels apart: radius 1 changes nothing, and 2 fills the gap."""
    tile = np.zeros((28, 28), np.uint8)
    tile[4:24, 8:12] = tile[4:24, 15:19] = 255
    return tile


def test_each_digit_goes_through_the_four_radii(bars):
    examples = closings(np.stack([bars, bars.T]))
    assert examples.targets.tolist() == [0, 1, 2, 3] * 2
    assert examples.tiles[:, 13, 13].tolist() == [0, 0, 255, 255] * 2


def test_ceiling_gives_each_image_its_commonest_target():
    tiles = np.array([1, 1, 1, 2, 2, 3], np.uint8).reshape(-1, 1, 1)
    examples = Examples(tiles, np.array([0, 0, 1, 2, 2, 3]))
    assert ceiling(examples) == 5 / 6
    assert ambiguous(examples).tolist() == [True, True, True, False, False, False]
