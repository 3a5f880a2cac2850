import gzip

import numpy as np
import pytest
from PIL import ImageOps

from inkdigit_training.errors import DataError
from inkdigit_training.recipes import burmese, latin
from inkdigit_training.sources.uci import read_optdigits, read_pendigits
from tests.drawing import draw_digit


def test_a_recipe_names_every_set_that_is_missing(tmp_path):
    (tmp_path / "mnist").mkdir()
    with pytest.raises(DataError) as refusal:
        latin.RECIPE.material(tmp_path, tmp_path)
    named = [name in str(refusal.value) for name in ("pendigits:", "bhmsds:", "mnist:")]
    assert named == [True, True, False]


def test_the_whole_of_bhdd_is_used_where_it_is_present(tmp_path):
    images = np.stack([ImageOps.invert(draw_digit(n % 10, 28)) for n in range(400)])
    (tmp_path / "bhdd").mkdir()
    for name, array in (("images-idx3", images), ("labels-idx1", np.uint8(np.arange(400) % 10))):
        header = bytes([0, 0, 8, array.ndim]) + b"".join(n.to_bytes(4) for n in array.shape)
        path = tmp_path / "bhdd" / f"train-{name}-ubyte.gz"
        path.write_bytes(gzip.compress(header + array.tobytes()))
    kept, held, source = burmese.read_bhdd(tmp_path)
    assert (source.name, len(kept["၇"]), len(held["၇"])) == ("bhdd", 38, 2)
    assert np.array_equal(kept["၇"][0], images[7])


def test_pen_trajectories_keep_their_strokes_with_y_down(tmp_path):
    text = '.SEGMENT DIGIT 0 ? "4"\n.COMMENT 4 12 224\n.PEN_DOWN\n 1 9\n 2 5\n.PEN_UP\n.DT 100\n'
    (tmp_path / "pen.gz").write_bytes(gzip.compress((text + ".PEN_DOWN\n 3 8\n.PEN_UP\n").encode()))
    (one,) = read_pendigits(tmp_path / "pen.gz")
    assert (one.label, one.writer) == ("4", 12)
    assert [stroke.tolist() for stroke in one.strokes] == [[[1, -9], [2, -5]], [[3, -8]]]


def test_bitmaps_are_read_with_their_labels(tmp_path):
    bar = ("0" * 15 + "11" + "0" * 15 + "\n") * 32
    (tmp_path / "opt.gz").write_bytes(gzip.compress(f"{bar} 1\n{bar} 7".encode()))
    images, labels = read_optdigits(tmp_path / "opt.gz")
    assert labels == ["1", "7"]
    assert np.flatnonzero(images[1].all(axis=0)).tolist() == [15, 16]
