from collections import defaultdict
from itertools import groupby, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inkdigit_engine.reading.ctc import likeliest


def frames_for(path, labels="12"):
    return np.eye(len(labels) + 1)[[(labels + "_").index(each) for each in path]]


@pytest.mark.parametrize(
    ("path", "text", "frames"),
    [("_11_2_", "12", (1, 4)), ("1_1", "11", (0, 2)), ("___", "", ()), ("122", "12", (0, 1))],
)
def test_repeats_merge_unless_a_blank_parts_them(path, text, frames):
    best = likeliest(frames_for(path), "12")[0]
    assert (best.text, best.frames, best.probability) == (text, frames, 1)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(0, 2**32), st.integers(1, 5))
def test_probabilities_are_the_sums_over_every_alignment(seed, count):
    frames = np.random.default_rng(seed).dirichlet([1, 1, 1], count)
    sums = defaultdict(float)
    for path in product(range(3), repeat=count):
        text = "".join("12"[label] for label, _ in groupby(path) if label < 2)
        sums[text] += frames[range(count), path].prod()
    guesses = likeliest(frames, "12", thorough=True)
    assert guesses[0].text == max(sums, key=sums.get)
    for guess in guesses:
        assert guess.probability == pytest.approx(sums[guess.text], abs=1e-4)
