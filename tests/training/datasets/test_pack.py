import io
import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from inkdigit_engine.model_file import Input
from inkdigit_training.datasets import examples_for, open_dataset
from inkdigit_training.errors import DataError
from tests.drawing import draw_digit
from tests.training.labelled import label_folders, pairs, reasons, run, save, written

VERSION_1 = Path(__file__).with_name("version-1.zip")
HEIC = Path(__file__).parents[2] / "engine" / "decode" / "heic" / "orientation-6.heic"
MANIFEST = "inkdigit-dataset.json"


@pytest.fixture
def photos(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return label_folders(Path("photos"))


def pack(*arguments):
    result = run("pack", "photos", "-o", "set.zip", *arguments)
    assert result.exit_code == 0, result.output
    return open_dataset("set.zip")


def stored_tiles():
    with zipfile.ZipFile("set.zip") as archive:
        names = [name for name in archive.namelist() if name.startswith("tiles/")]
        return np.stack([Image.open(io.BytesIO(archive.read(name))) for name in names])


def test_file_of_version_1_still_opens(latin):
    dataset = open_dataset(VERSION_1)
    assert pairs(dataset.samples) == [("2/0.png", "2"), ("7/0.png", "7")]
    assert pairs(dataset.test) == [("2/1.png", "2"), ("7/1.png", "7")]
    assert reasons(dataset) == {"notes.txt": "It is not an image."}
    tiles = [sample.tile for sample in dataset.samples]
    assert latin.logits(tiles).argmax(axis=1).tolist() == [2, 7]
    assert [result.label for result in latin.classify([s.image for s in dataset.test])] == [
        "2",
        "7",
    ]


@pytest.mark.parametrize("name", ["7", "../..", "a\\b:c", "၇"])
def test_any_label_comes_back_and_stays_inside_the_archive(photos, name):
    Path("photos/labels.csv").write_text(f"2/0.png,{name}\n", encoding="utf-8")
    assert pack().labels == (name,)
    with zipfile.ZipFile("set.zip") as archive:
        assert {member.count("/") for member in archive.namelist()} == {0, 3}


def test_packed_tiles_are_exactly_those_of_the_photos(photos):
    direct = examples_for(open_dataset(photos), Input(), "237")
    packed = examples_for(pack("--test-share", 0), Input(), "237")
    assert np.array_equal(packed.tiles, direct.tiles)
    assert np.array_equal(stored_tiles(), direct.tiles)
    assert np.array_equal(packed.targets, direct.targets)


def test_black_and_white_tiles_are_pure_but_training_still_gets_grey(photos):
    dataset = pack("--black-and-white")
    assert np.unique(stored_tiles()).tolist() == [0, 255]
    assert len(np.unique(examples_for(dataset, Input(), "237").tiles)) > 100


def test_large_photo_is_kept_as_a_small_crop_that_still_reads(photos, latin):
    save(draw_digit(5, 1500, height=0.2, pen=0.015, centre=(0.2, 0.7)), photos / "5" / "far.jpg")
    (sample,) = (sample for sample in pack().samples if sample.label == "5")
    assert max(sample.page().pixels.shape) == 192
    assert latin.classify([sample.image])[0].label == "5"


def test_heic_is_packed(photos):
    (photos / "x").mkdir()
    shutil.copy(HEIC, photos / "x")
    assert (f"x/{HEIC.name}", "x") in pairs(pack().samples)


def test_summary_counts_and_names_what_was_skipped(photos):
    (photos / "2" / "cut.png").write_bytes((photos / "2" / "0.png").read_bytes()[:200])
    shutil.copy(photos / "3" / "0.png", photos / "7" / "misfiled.png")
    output = run("pack", "photos", "-o", "set.zip").output
    assert "14 images of 3 labels into set.zip: 11 for training and 3 for testing" in output
    assert "By label: 2 (5), 3 (4), 7 (5)" in output
    assert "7/misfiled.png: It is the same image as 3/0.png, whose label is 3." in output
    assert "2/cut.png: " in output


def test_own_test_split_is_kept_and_its_copies_leave_the_training_part(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    label_folders(Path("photos/train"), "2", hands=2)
    save(written(2, 1), Path("photos/test/2/again.jpg"))
    dataset = pack()
    assert pairs(dataset.samples + dataset.test) == [
        ("train/2/0.png", "2"),
        ("test/2/again.jpg", "2"),
    ]
    assert "copy of test/2/again.jpg" in reasons(dataset)["train/2/1.png"]


def test_contact_sheet_shows_every_tile(photos):
    pack()
    sheet = Image.open("set-sheet.png").convert("L").tobytes()
    assert all(tile[14].repeat(2).tobytes() in sheet for tile in stored_tiles())


def test_existing_file_is_replaced_only_when_asked_and_with_the_same_bytes(photos):
    pack()
    first = Path("set.zip").read_bytes()
    refusal = run("pack", "photos", "-o", "set.zip", "--seed", 1)
    assert (refusal.exit_code, "--overwrite" in refusal.output) == (2, True)
    pack("--overwrite")
    assert Path("set.zip").read_bytes() == first


@pytest.fixture
def unzipped(tmp_path):
    shutil.unpack_archive(VERSION_1, tmp_path)
    return tmp_path


def test_unzipped_file_opens_and_a_lost_member_costs_only_its_image(unzipped):
    (unzipped / "crops" / "train" / "2" / "000000.png").unlink()
    dataset = open_dataset(unzipped)
    assert pairs(dataset.samples) == [("7/0.png", "7")]
    assert "missing or damaged" in reasons(dataset)["2/0.png"]


def test_newer_format_asks_for_an_upgrade(unzipped):
    (unzipped / MANIFEST).write_text(json.dumps({"format": 2}))
    with pytest.raises(DataError, match="Upgrade inkdigit"):
        open_dataset(unzipped)


def test_file_that_was_cut_short_is_refused(tmp_path):
    (tmp_path / "cut.zip").write_bytes(VERSION_1.read_bytes()[:-500])
    with pytest.raises(DataError, match="cut short"):
        open_dataset(tmp_path / "cut.zip")


def test_pack_and_evaluate_need_nothing_from_the_train_extra(photos):
    script = """
import sys
sys.modules.update(dict.fromkeys("torch matplotlib skimage scipy safetensors onnxscript".split()))
from inkdigit.cli import main
main(["pack", "photos", "-o", "set.zip"], standalone_mode=False)
main(["evaluate", "set.zip", "--report", "page.html"])
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "on the test split of photos" in done.stdout, done.stderr
