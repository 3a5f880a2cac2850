import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from inkdigit_engine.classifier import Classifier
from inkdigit_engine.decode import decode
from inkdigit_engine.explaining import explain
from inkdigit_engine.explaining.steps import prepare
from inkdigit_engine.model_file import Input
from inkdigit_engine.preprocessing.ink import ink_tile
from inkdigit_engine.result import Status
from tests.drawing import draw_digit, encode
from tests.engine.test_model_file import tiny_model


def pixels_of(picture):
    return np.asarray(Image.open(io.BytesIO(picture.png)))


def names(pictures):
    return [picture.name for picture in pictures]


def steps_of(image, **wanted):
    return prepare(decode(image), Input(**wanted))[1]


def test_a_digit_has_every_stage_and_the_result_of_classify(latin):
    image = encode(draw_digit(7))
    explanation = explain(image, latin)
    assert explanation.result == latin.classify([image])[0]
    assert names(explanation.steps) == ["image", "grey", "marks", "writing", "ink", "input"]
    assert names(explanation.strokes) == ["image", "directions", "groups", "segments"]
    best = explanation.decision.scores[0]
    assert (best.label, best.probability) == ("7", explanation.result.confidence)
    assert explanation.decision.sure_from == latin.spec.calibration.sure


def test_mending_is_shown_when_it_changes_the_ink():
    broken = draw_digit(7, 160)
    ImageDraw.Draw(broken).line([(0, 80), (160, 80)], 255, 3)
    assert names(steps_of(broken))[-3:] == ["ink", "mended", "input"]


def test_the_scores_and_none_add_up_to_one(latin):
    decision = explain(Image.blend(draw_digit(3), draw_digit(4), 0.5), latin).decision
    assert decision.none + sum(score.probability for score in decision.scores) == pytest.approx(1)


@pytest.mark.parametrize("invert", [False, True])
def test_the_last_picture_is_the_tile_as_the_network_gets_it(invert):
    tile = ink_tile(decode(draw_digit(2)), Input())[0]
    shown = pixels_of(steps_of(draw_digit(2), invert=invert, mean=(0.1,))[-1])
    zoom = len(shown) // 28
    assert np.array_equal(shown[::zoom, ::zoom], 255 - tile if invert else tile)


def test_a_mark_that_was_left_out_is_red_and_the_digit_is_not():
    image = draw_digit(1, 192, height=0.5)
    ImageDraw.Draw(image).circle((20, 20), 3, fill=0)
    (writing,) = (pixels_of(step) for step in steps_of(image) if step.name == "writing")
    assert writing[40, 40].tolist() == [255, 76, 63]
    assert writing[192, 204].tolist() == [255, 255, 255]


def test_ruling_is_seen_and_then_seen_to_go():
    image = draw_digit(7, 192)
    for row in (20, 100, 180):
        ImageDraw.Draw(image).line((0, row, 192, row), fill=170)
    steps = {step.name: pixels_of(step) for step in steps_of(image)}
    assert steps["marks"][40].min() > 50
    assert steps["rules"][40].max() == 0


def test_a_small_digit_on_a_sheet_shows_the_sheet_and_the_closer_look():
    table = Image.new("L", (900, 700), 60)
    table.paste(draw_digit(4, 500, height=0.14, pen=0.01), (200, 100))
    assert [name for name in names(steps_of(table)) if name in ("sheet", "closer")] == [
        "sheet",
        "closer",
    ]


@pytest.mark.parametrize("preprocessing", ["resize", "binary"])
def test_steps_that_a_preprocessing_did_not_take_are_not_shown(preprocessing):
    assert names(steps_of(draw_digit(5, 28), preprocessing=preprocessing)) == ["image", "input"]


def test_a_blank_shows_the_writing_that_was_too_faint(latin):
    explanation = explain(draw_digit(3).point(lambda grey: 200 + grey // 128), latin)
    assert explanation.result.status is Status.BLANK
    assert (explanation.layers, explanation.decision) == ((), None)
    assert np.unique(pixels_of(explanation.steps[-1])).tolist() == [0, 255]


def test_a_damaged_file_is_explained_by_its_error(latin):
    explanation = explain(encode(draw_digit(3))[:100], latin)
    assert explanation.reason == explanation.result.error.message
    assert explanation.steps == ()


@settings(derandomize=True, max_examples=15, deadline=None)
@given(st.sampled_from([1, 2, 30, 900]), st.sampled_from([1, 5, 70, 1500]), st.integers(0, 99))
def test_watching_never_changes_the_tile_and_pictures_stay_small(width, height, seed):
    blocks = np.random.default_rng(seed).integers(0, 256, (6, 6, 3), np.uint8)
    page = decode(Image.fromarray(blocks).resize((width, height)))
    tile, steps = prepare(page, Input())
    assert np.array_equal(tile, (ink_tile(page, Input()) or [None])[0])
    assert max(max(pixels_of(step).shape) for step in steps) <= 384


def test_the_reason_says_that_an_uncalibrated_model_is_never_sure():
    reason = explain(draw_digit(8), Classifier(tiny_model().SerializeToString(), "tiny")).reason
    assert "uncalibrated, so it is never sure" in reason
    assert "short of" not in reason
