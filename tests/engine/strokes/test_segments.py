import math

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from inkdigit_engine.strokes import find_strokes
from inkdigit_engine.strokes.features import feature_tile
from inkdigit_engine.strokes.pictures import stage_pictures
from tests.engine.strokes.shapes import CENTRE, line, ring


@pytest.mark.parametrize("degrees", range(0, 150, 13))
@pytest.mark.parametrize("width", [2, 3.5])
def test_straight_stroke_is_one_line_of_its_own_measurements(degrees, width):
    reach = 9 * np.exp(1j * math.radians(degrees))
    (segment,) = find_strokes(line(CENTRE - reach, CENTRE + reach, width)).segments()
    assert segment.kind == "line"
    assert segment.heading == pytest.approx(degrees, abs=2)
    assert segment.width == pytest.approx(width, abs=0.5)
    assert abs(complex(*segment.start) - (CENTRE - reach)) < 1
    assert abs(complex(*segment.end) - (CENTRE + reach)) < 1


@pytest.mark.parametrize("radius", [5, 7, 10])
def test_ring_is_anticlockwise_arcs_of_its_radius(radius):
    segments = find_strokes(ring(radius)).segments()
    assert {segment.kind for segment in segments} == {"arc"}
    assert [-1 / one.curvature for one in segments] == pytest.approx(
        [radius] * len(segments), rel=0.1
    )
    assert sum(one.length for one in segments) == pytest.approx(2 * math.pi * radius, rel=0.15)


def test_corner_is_two_lines_that_run_head_to_tail():
    tile = np.maximum(line(6 + 4j, 6 + 22j), line(6 + 22j, 22 + 22j))
    segments = find_strokes(tile).segments()
    assert sorted(one.heading for one in segments) == pytest.approx([0, 90], abs=4)


def test_strokes_that_do_not_touch_stay_apart():
    tile = np.maximum(line(8 + 4j, 8 + 23j), line(19 + 4j, 19 + 23j))
    segments = find_strokes(tile).segments()
    assert sorted(one.middle[0] for one in segments) == pytest.approx([8, 19], abs=0.1)


def test_edges_of_a_stroke_run_opposite_ways_until_the_flow_is_made_laminar():
    strokes = find_strokes(line(14 + 4j, 14 + 23j))
    assert strokes.flow.edges[14, 12].imag > 0 > strokes.flow.edges[14, 16].imag
    shaft = abs(strokes.flow.places.imag - 14) < 7
    assert (strokes.groups.directions[shaft].imag > 0.9).all()


def test_faint_ink_gives_the_same_segments_as_strong_ink():
    tile = line(6 + 4j, 20 + 22j) // 5
    (faint,), (strong,) = find_strokes(tile).segments(), find_strokes(tile * 5).segments()
    assert faint.end == pytest.approx(strong.end, abs=0.01)


def test_black_tile_has_no_strokes():
    assert find_strokes(np.zeros((28, 28), np.uint8)) is None


@pytest.mark.parametrize("shape", [(28, 28, 3), (28, 65)])
def test_whole_photo_is_refused_with_the_way_to_make_a_tile(shape):
    with pytest.raises(ValueError, match="ink_tile"):
        find_strokes(np.ones(shape, np.uint8))


def test_stage_pictures_draw_where_the_ink_is():
    tile = ring(8)
    pictures = stage_pictures(find_strokes(tile), zoom=10)
    assert list(pictures) == ["image", "directions", "groups", "segments"]
    for picture in pictures.values():
        assert picture.shape == (280, 280, 3)
        drawn = cv2.resize(picture.max(axis=2), (28, 28), interpolation=cv2.INTER_AREA)
        assert drawn[tile == 255].mean() > 60
        assert not drawn[ring(8, width=8) == 0].any()


@pytest.mark.filterwarnings("error")
@settings(derandomize=True, deadline=None, max_examples=150)
@given(arrays(np.uint8, st.tuples(st.integers(1, 28), st.integers(1, 28))).filter(np.any))
def test_any_ink_gives_finite_segments_features_and_pictures(tile):
    strokes = find_strokes(tile)
    for one in strokes.segments():
        assert np.isfinite([*one.start, *one.end, one.curvature, one.length, one.width]).all()
    assert feature_tile(strokes, 28, 28).any()
    assert stage_pictures(strokes, zoom=2)["segments"].shape[:2] == tuple(
        np.multiply(tile.shape, 2)
    )
