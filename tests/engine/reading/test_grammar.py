import pytest

from inkdigit_engine.reading.grammar import plausibility


@pytest.mark.parametrize(
    "text", ["3.50", "-12,5", "1,250.00", "25/8/2024", "7:40", "500/-", "120.-", "+95", "၃/၄"]
)
def test_usual_number_is_not_held_against_a_reading(text):
    assert plausibility(text) == 1


@pytest.mark.parametrize("text", ["5/,47", "8./4", "-/8.00", "/25", "3:7", "9/7,18", "12..5"])
def test_odd_text_is_less_plausible(text):
    assert plausibility(text) <= 0.1
