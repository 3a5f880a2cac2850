from functools import partial

import numpy as np
import pytest
import torch

from inkdigit_engine.catalog import Catalog
from inkdigit_engine.model_file import Input
from inkdigit_engine.preprocessing.line import line_tile
from inkdigit_training.ctc import WholeLine
from inkdigit_training.recipes._lines import shaped
from inkdigit_training.synthesis import burmese_shapes, latin_shapes
from inkdigit_training.synthesis.glyphs import draw_shape, pick
from inkdigit_training.synthesis.haste import blended, hastened, hasty
from inkdigit_training.synthesis.line_scenes import line_picture, random_text
from inkdigit_training.synthesis.mixture import Ingredient, pictured, synthesise
from inkdigit_training.synthesis.strokes import render, with_loops, write


@pytest.mark.parametrize(("name", "script"), [("latin", latin_shapes), ("burmese", burmese_shapes)])
def test_every_shape_is_the_digit_that_it_is_listed_under(name, script):
    rng = np.random.default_rng(0)
    listed = [(digit, shape) for digit, shapes in script.DIGITS.items() for shape in shapes]
    results = Catalog().get(name).classify([render(write(shape, rng, 0), 3) for _, shape in listed])
    assert [result.label for result in results] == [digit for digit, _ in listed]


def test_the_same_seed_gives_the_same_tiles():
    ingredients = [
        Ingredient(int(digit), 1, pictured(partial(draw_shape, shapes), photos=0.5))
        for digit, shapes in latin_shapes.DIGITS.items()
    ]
    first, again, other = (
        synthesise(ingredients, 60, Input(), np.random.default_rng(seed)) for seed in (1, 1, 2)
    )
    assert len(first) >= 55
    assert np.array_equal(first.tiles, again.tiles)
    assert not np.array_equal(first.tiles[:50], other.tiles[:50])


def test_a_line_fits_its_tile_and_keeps_the_start_of_its_text():
    rng = np.random.default_rng(0)
    shapes = latin_shapes.DIGITS | {"?": latin_shapes.LETTERS["W"]}
    alphabet = {name: [partial(write, shape) for shape in ways] for name, ways in shapes.items()}
    for _ in range(100):
        text = random_text("0123456789", rng)
        picture, kept = line_picture(text, alphabet, 128, rng)
        assert kept and text.startswith(kept)
        assert line_tile(picture).shape[1] <= 128


@pytest.mark.parametrize(
    ("frames", "right"),
    [([0, 2, 0, 1, 1], True), ([2, 0, 0, 1, 2], False), ([0, 2, 0, 2, 2], False)],
)
def test_a_line_is_right_when_its_frames_collapse_to_its_text(frames, right):
    outputs = torch.eye(3)[torch.tensor([frames])]
    assert WholeLine().right(outputs, torch.tensor([[0, 0, 1, -1]])).item() is right


@pytest.mark.parametrize("seed", range(5))
def test_a_loop_goes_round_a_corner_and_leaves_the_ends_alone(seed):
    plain = np.array([(x, abs(x - 40) * 2.5) for x in range(0, 81, 2)])
    [looped] = with_loops([plain], np.random.default_rng(seed))
    np.testing.assert_allclose(looped[[0, -1]], plain[[0, -1]])
    # The pen turns the other way, through the rest of a whole turn.
    assert turning(plain) - turning(looped) == pytest.approx(2 * np.pi, abs=0.1)


def test_hasty_digits_are_nearly_all_still_legible():
    rng, digits = np.random.default_rng(0), list("0123456789") * 30
    sources = {
        digit: hasty(shaped(shapes), partial(pick, [write(shapes[0], rng)]))
        for digit, shapes in latin_shapes.DIGITS.items()
    }
    results = Catalog().get("latin").classify([render(sources[d](rng), 3) for d in digits])
    assert sum(result.label == d for result, d in zip(results, digits, strict=True)) >= 285


@pytest.mark.parametrize("stroke", [[(5, 5)], [(5, 5), (5, 5)], [(0, 0), (0, 9)]])
def test_a_dot_beside_a_stroke_survives_haste(stroke):
    strokes = [np.array([(0.0, 0), (3, 50), (0, 100)]), np.array(stroke, float)]
    assert np.abs(hastened(strokes, np.random.default_rng(0))).max() < 1


def test_only_paths_that_are_written_alike_are_blended():
    upright, leaning = np.array([(0.0, 0), (0, 100)]), np.array([(20.0, 0), (0, 100)])
    [between] = blended([upright], [leaning], 0.5)
    np.testing.assert_allclose(between[[0, -1]], [(0.05, -0.5), (-0.05, 0.5)])
    assert blended([upright], [leaning[::-1]], 0.5) is None
    assert blended([upright], [upright, leaning], 0.5) is None


def turning(stroke):
    steps = np.diff(stroke @ [1, 1j])
    steps = steps[steps != 0]
    return np.angle(steps[1:] / steps[:-1]).sum()
