import pytest

from inkdigit_engine.reading.choosing import choose
from inkdigit_engine.reading.ctc import Guess


def chosen(*parts, digits=None):
    guesses = [
        [Guess(text, tuple(range(len(text))), chance) for text, chance in part.items()]
        for part in parts
    ]
    picks, confidence = choose(guesses, digits)
    return "".join(guess.text for guess in picks), pytest.approx(confidence, abs=1e-3)


def test_doubt_about_a_closing_mark_is_no_doubt_about_the_number():
    assert chosen({"120": 1.0}, {".-": 0.5, "-": 0.3, "": 0.2}) == ("120.-", 1)


def test_doubt_about_a_decimal_point_counts():
    assert chosen({"3": 1.0}, {".": 0.6, "": 0.4}, {"50": 1.0}) == ("3.50", 0.6)


def test_doubt_about_a_leading_minus_counts():
    assert chosen({"-": 0.7, "": 0.3}, {"5": 1.0}) == ("-5", 0.7)


def test_rival_that_nobody_would_write_hardly_counts():
    assert chosen({"/": 0.5, "1": 0.5}, {"25": 1.0}) == ("125", 0.5 / 0.502)


def test_texts_that_the_search_dropped_count_as_rivals():
    assert chosen({"7": 0.6, "1": 0.1}) == ("7", 0.6)


def test_text_forced_to_a_length_keeps_its_own_low_probability():
    assert chosen({"1": 0.9, "11": 0.1}, digits=(2, 2)) == ("11", 0.1)
