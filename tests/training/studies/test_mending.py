import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from inkdigit.cli import main
from inkdigit_training.datasets import Sample
from inkdigit_training.studies.mending import cut, dried, right_after_mending
from tests.drawing import draw_digit
from tests.mnist_sample import write_mnist_sample


@pytest.mark.parametrize("damage", [cut, dried])
def test_damage_breaks_a_digit_into_pieces(damage):
    tile = 255 - np.asarray(draw_digit(0, 28, pen=0.08, height=0.85))
    broken = damage(tile, np.random.default_rng(0))
    assert cv2.connectedComponents(np.uint8(broken > 127))[0] - 1 >= 2


def test_blank_unreadable_and_mislabelled_images_are_not_right(latin):
    seven = np.asarray(draw_digit(7))
    images = [("7", seven), ("3", seven), ("7", np.zeros_like(seven)), ("7", b"no picture")]
    samples = [Sample("", label, image) for label, image in images]
    assert right_after_mending(latin, samples) == [1, 1, 1, 1, 1]


def test_study_tabulates_mending_and_augmentation(tmp_path):
    digits = write_mnist_sample(tmp_path / "digits", training=40, test=12)
    arguments = ["study", "mending", "--data", digits, "--seeds", 2, "-o", tmp_path]
    assert CliRunner().invoke(main, list(map(str, arguments))).exit_code == 0
    tables = (tmp_path / "mending.md").read_text(encoding="utf-8").split("\n\n")
    sets = [[row.split("|")[1].strip() for row in table.splitlines()[2:]] for table in tables]
    assert sets == [["whole", "cut", "dry pen"]] * 2
