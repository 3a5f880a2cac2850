from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from inkdigit_training.datasets import Dataset, Sample, open_dataset, prepared, split
from inkdigit_training.datasets.duplicates import duplicate_groups
from tests.drawing import encode
from tests.training.labelled import label_folders, pairs, written


def test_each_label_gives_its_share_and_the_seed_decides_which(tmp_path):
    dataset = prepared(open_dataset(label_folders(tmp_path)))
    held = [pairs(split(dataset, 0.4, seed)[1].samples) for seed in (0, 0, 1)]
    assert Counter(label for _, label in held[0]) == {"2": 2, "3": 2, "7": 2}
    assert held[0] == held[1] != held[2]


@pytest.mark.parametrize(
    "copy",
    [
        lambda image: encode(image),
        lambda image: encode(image.convert("RGB"), "JPEG", quality=30),
        lambda image: encode(image.reduce(3), "WEBP"),
    ],
    ids=["same", "jpeg", "smaller"],
)
def test_copies_are_grouped_and_other_hands_are_not(copy):
    images = [written(digit, hand, 300) for digit in "27" for hand in range(3)]
    files = [*map(encode, images), *map(copy, images)]
    dataset = prepared(Dataset("", tuple(Sample("", "x", file) for file in files)))
    assert duplicate_groups(dataset.samples).tolist() == [0, 1, 2, 3, 4, 5] * 2


def test_photos_that_share_their_shading_are_not_copies():
    shade = np.linspace(0.5, 1, 96)
    images = [(170 + np.asarray(written(2, hand)) / 3) * shade for hand in range(6)]
    files = [encode(Image.fromarray(np.uint8(image))) for image in images]
    dataset = prepared(Dataset("", tuple(Sample("", "2", file) for file in files)))
    assert duplicate_groups(dataset.samples).tolist() == list(range(6))


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    st.lists(st.tuples(st.integers(0, 9), st.sampled_from("abc")), min_size=1, max_size=25),
    st.floats(0, 0.9),
    st.integers(0, 9),
)
def test_split_loses_nothing_keeps_every_label_and_never_parts_copies(items, share, seed):
    tiles = [np.full((28, 28), shade, np.uint8) for shade, _ in items]
    samples = tuple(
        Sample(str(shade), label, tile, tile)
        for (shade, label), tile in zip(items, tiles, strict=True)
    )
    dataset = Dataset("", samples)
    kept, held = split(dataset, share, seed)
    assert Counter(kept.samples + held.samples) == Counter(samples)
    assert kept.labels == dataset.labels
    assert not {s.name for s in kept.samples} & {s.name for s in held.samples}
