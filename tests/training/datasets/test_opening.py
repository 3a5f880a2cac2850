import os
import sys

import pytest

from inkdigit_engine.model_file import Input
from inkdigit_training.datasets import examples_for, match_labels, open_dataset, prepared
from inkdigit_training.errors import DataError
from tests.drawing import draw_digit, encode
from tests.training.labelled import idx, idx_pair, label_folders, pairs, reasons, save

posix_names = pytest.mark.skipif(sys.platform != "linux", reason="needs links and any file name")


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def test_top_folder_is_the_label_however_deep_the_image(tmp_path):
    touch(tmp_path, "007/a.JPG", "၃/monday/b.heic", "10/c.png", "2/d.png", "plus/e.png")
    dataset = open_dataset(tmp_path)
    assert dataset.labels == ("2", "10", "007", "၃", "plus")
    assert ("၃/monday/b.heic", "၃") in pairs(dataset.samples)


def test_clutter_is_skipped_with_its_reason(tmp_path):
    touch(tmp_path, "1/a.png", "1/._a.png", "1/README", "__MACOSX/1/a.png", "2/b.png", "loose.png")
    dataset = open_dataset(tmp_path)
    assert pairs(dataset.samples) == [("1/a.png", "1"), ("2/b.png", "2")]
    assert reasons(dataset) == {
        "1/._a.png": "It is a hidden or system file.",
        "1/README": "It is not an image.",
        "__MACOSX": "It is a hidden or system file.",
        "loose.png": "It is not in a label's folder.",
    }


def test_image_without_a_suffix_is_found_by_its_content(tmp_path):
    (tmp_path / "7").mkdir()
    (tmp_path / "7" / "scan").write_bytes(encode(draw_digit(7)))
    assert pairs(open_dataset(tmp_path).samples) == [("7/scan", "7")]


@posix_names
def test_link_loops_and_names_that_are_not_text_cost_nothing(tmp_path):
    (tmp_path / "1").mkdir()
    (tmp_path / os.fsdecode(b"1/caf\xe9\x1b.png")).write_bytes(encode(draw_digit(1)))
    (tmp_path / "1" / "up").symlink_to(tmp_path)
    (tmp_path / "1" / "self.png").symlink_to("self.png")
    dataset = prepared(open_dataset(tmp_path))
    assert pairs(dataset.samples) == [(r"1/caf\x{e9}\x{1b}.png", "1")]
    assert set(reasons(dataset)) == {"1/self.png"}


@pytest.mark.parametrize(("folders", "test"), [("train val", "val"), ("train val Test", "Test")])
def test_train_and_test_folders_are_a_split_and_not_labels(tmp_path, folders, test):
    touch(tmp_path, *(f"{folder}/4/a.png" for folder in folders.split()))
    dataset = open_dataset(tmp_path)
    assert dataset.labels == ("4",)
    assert pairs(dataset.test) == [(f"{test}/4/a.png", "4")]


def test_results_left_among_label_folders_do_not_relabel_them(tmp_path):
    touch(tmp_path, "1/a.png", "2/b.png")
    (tmp_path / "results.csv").write_text("path,label\n1/a.png,7\n")
    assert open_dataset(tmp_path).labels == ("1", "2")


def test_idx_files_keep_their_test_split_and_pixels(tmp_path):
    for name, content in (idx_pair("train", [3, 1]) | idx_pair("t10k", [7])).items():
        (tmp_path / name).write_bytes(content)
    dataset = open_dataset(tmp_path)
    assert pairs(dataset.samples) == [("train/0", "3"), ("train/1", "1")]
    assert pairs(dataset.test) == [("t10k/0", "7")]
    assert (255 - dataset.test[0].page().pixels == draw_digit(7, 28, pen=0.09)).all()
    assert pairs(open_dataset(tmp_path / "t10k-images-idx3-ubyte.gz").samples) == [("t10k/0", "7")]


def test_idx_files_of_different_lengths_are_refused(tmp_path):
    for name, content in idx_pair("train", [3, 1]).items():
        (tmp_path / name).write_bytes(idx([3]) if "labels" in name else content)
    with pytest.raises(DataError, match="one label for each image"):
        open_dataset(tmp_path)


def test_mnist_downloaded_by_hand_is_credited(shared_data):
    dataset = open_dataset(shared_data / "trainable" / "mnist")
    assert (len(dataset.samples), len(dataset.test)) == (60_000, 10_000)
    assert dataset.sources[0].licence == "CC BY-SA 3.0"


@pytest.mark.parametrize(
    ("files", "opened", "message"),
    [
        ([], "nowhere", "no such file or folder"),
        (["a.png"], "", "a.png: It is not in a label's folder"),
        (["a.png"], "a.png", "one image is not a dataset"),
        (["data.pkl"], "data.pkl", "not a labels file"),
        (["a.png", "labels.xlsx"], "", "Save the sheet as CSV"),
        (["a.png", "one.csv", "two.csv"], "", "one.csv and two.csv could each"),
        (["train-images-idx3-ubyte"], "", "its labels are missing"),
    ],
)
def test_what_is_no_dataset_gets_its_cause(tmp_path, files, opened, message):
    touch(tmp_path, *files)
    with pytest.raises(DataError, match=message):
        open_dataset(tmp_path / opened)


@pytest.mark.parametrize(
    ("labels", "known", "places"),
    [
        (["0", "07", "x"], "၇၀", {"0": 1, "07": 0}),
        (["၇"], "07", {}),
        (["7", "၇"], "၇7", {"7": 1, "၇": 0}),
        (["7"], "၇๗", {}),
    ],
)
def test_plain_digits_match_another_script_only_when_that_is_unambiguous(labels, known, places):
    assert match_labels(labels, known) == places


def test_preparing_names_the_blank_and_the_broken(tmp_path):
    label_folders(tmp_path, "2", hands=1)
    save(draw_digit(2).point(lambda _: 250), tmp_path / "2" / "blank.png")
    touch(tmp_path, "2/empty.png")
    dataset = prepared(open_dataset(tmp_path))
    assert pairs(dataset.samples) == [("2/0.png", "2")]
    assert reasons(dataset)["2/blank.png"] == "It is blank."
    assert "empty" in reasons(dataset)["2/empty.png"]


def test_examples_follow_the_models_label_order_and_size(tmp_path):
    dataset = open_dataset(label_folders(tmp_path, "237", hands=1))
    examples = examples_for(dataset, Input(width=32, height=40), ["၇", "၂"])
    assert examples.tiles.shape == (3, 40, 32)
    assert examples.targets.tolist() == [1, 2, 0]


def test_other_preprocessing_sees_the_whole_image_even_after_preparing(tmp_path):
    save(draw_digit(5, 400, height=0.2, pen=0.02, centre=(0.2, 0.3)), tmp_path / "5" / "a.png")
    dataset, wanted = open_dataset(tmp_path), Input("resize")
    before, after = (examples_for(data, wanted, "5") for data in (dataset, prepared(dataset)))
    assert (before.tiles == after.tiles).all()
