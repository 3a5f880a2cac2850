import numpy as np
import pytest

from inkdigit_training.calibration import calibrate


def leading_by(leads):
    return np.stack([leads, np.zeros(len(leads))], axis=1), np.zeros(len(leads), np.int64)


def test_temperature_undoes_overconfidence():
    rng = np.random.default_rng(0)
    leads = rng.normal(0, 3, 20_000)
    targets = (rng.random(20_000) > 1 / (1 + np.exp(-leads))).astype(np.int64)
    assert calibrate(3 * leading_by(leads)[0], targets, 2).temperature == pytest.approx(3, abs=0.1)


def test_a_few_right_answers_neither_sharpen_nor_lower_the_bar():
    calibration = calibrate(*leading_by(np.full(20, 3.0)), 2)
    assert (calibration.temperature, calibration.sure) == pytest.approx((1, 0.99), abs=1e-3)


def test_many_right_answers_lower_the_bar_unless_they_are_variants_of_a_few():
    many = leading_by(np.full(3000, 3.0))
    assert (calibrate(*many, 2).sure, calibrate(*many, 2, images=20).sure) == (0.9, 0.99)


def test_the_bar_is_just_above_a_confident_mistake():
    logits, targets = leading_by(np.array([12, 12, 12, -np.log(999)]))
    assert 0.999 < calibrate(logits, targets, 2, temperature=1).sure < 0.9991
