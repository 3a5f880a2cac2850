import pytest

from inkdigit_engine.reading.ctc import Guess
from inkdigit_engine.reading.fusion import Verdict, reweighed


def fused(guesses, labels=None, sign=None):
    guesses = [Guess(text, (0,) * len(text), chance) for text, chance in guesses.items()]
    return reweighed(guesses, Verdict(sign, labels or {}))


def test_classifier_settles_what_the_line_model_doubts():
    guesses = fused({"4": 0.6, "9": 0.4}, {"4": 0.0, "9": 1.0})
    assert guesses[0].text == "9"
    assert sum(guess.probability for guess in guesses) == pytest.approx(1)


def test_disagreement_lowers_the_confidence():
    assert fused({"4": 0.99, "9": 0.01}, {"4": 0.0, "9": 1.0})[0].probability < 0.9


@pytest.mark.parametrize("mistake", ["", "77"])
def test_lone_glyph_is_neither_dropped_nor_doubled(mistake):
    assert fused({mistake: 0.8, "7": 0.2}, {"7": 1.0})[0].text == "7"


def test_slash_is_not_overruled_by_a_classifier_that_knows_only_1():
    assert fused({"/": 0.7, "1": 0.3}, {"1": 1.0})[0].text == "/"


def test_stroke_much_taller_than_the_digits_is_a_slash():
    assert fused({"/": 0.3, "1": 0.7}, sign="/")[0].text == "/"


def test_point_that_the_layout_sees_is_not_dropped():
    assert fused({"": 0.7, ".": 0.3}, sign=".")[0].text == "."
