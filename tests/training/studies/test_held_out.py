import pytest

from inkdigit_training.datasets import open_dataset
from inkdigit_training.errors import DataError
from inkdigit_training.studies.held_out import with_test_split
from tests.drawing import draw_digit


def test_a_label_that_would_go_untested_is_named(tmp_path):
    for label, digits in {"varied": range(10), "copies": [7] * 10}.items():
        (tmp_path / label).mkdir()
        for number, digit in enumerate(digits):
            size = 96 if label == "varied" else 64
            draw_digit(digit, size, pen=5 / size).save(tmp_path / label / f"{number}.png")
    with pytest.raises(DataError, match="for a test of copies"):
        with_test_split(open_dataset(tmp_path))
