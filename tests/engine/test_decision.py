import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from inkdigit_engine.decision import decide, softmax
from inkdigit_engine.model_file import Calibration, ModelSpec, Output
from inkdigit_engine.result import Status

SPEC = ModelSpec(tuple("abc"), output=Output(rejects=True), calibration=Calibration(0.8, 0.9, 0.6))


@settings(derandomize=True, deadline=None)
@given(arrays(np.float32, (3, 4), elements=st.floats(-900, 900, width=32)))
def test_choices_have_the_probabilities_that_calibration_was_fitted_to(logits):
    for choice, (*labels, none) in zip(decide(logits, SPEC), softmax(logits, 0.8), strict=True):
        assert (choice.confidence, choice.none) == pytest.approx((max(labels), none))
        assert [chance for _, chance in choice.ranked()] == pytest.approx(sorted(labels)[::-1])
        assert choice.ranked()[0][0] == choice.best


def test_the_thresholds_give_the_status():
    choices = decide(np.array([[9, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 9]], np.float32), SPEC)
    assert [choice.status for choice in choices] == [Status.SURE, Status.UNSURE, Status.REJECTED]
    assert [choice.names(at) for at, choice in enumerate(choices)] == [True, True, False]


@pytest.mark.parametrize("odd", [np.nan, np.inf])
@pytest.mark.parametrize("place", range(4))
def test_scores_that_are_not_numbers_are_never_sure(odd, place):
    logits = np.array([[9, 0, 0, 0]], np.float32)
    logits[0, place] = odd
    assert decide(logits, SPEC)[0].status is Status.UNSURE
