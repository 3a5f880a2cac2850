import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from inkdigit_server.collect.folder import Folder, FolderError
from inkdigit_server.collect.labels import checked_label
from inkdigit_server.collect.network import local_address
from inkdigit_server.errors import InvalidRequestError, ListenError
from inkdigit_training.datasets import open_dataset
from tests.drawing import draw_digit, encode

PNG, OTHER = encode(draw_digit(1, 28)), encode(draw_digit(2, 28))


@pytest.mark.parametrize(
    "text",
    [
        *["", " ", ".", "..", "../7", "a/b", "a\\b", "/", "C:", "7.", "a?", "CON", "nul.txt"],
        *[".git", "Thumbs.db", "__MACOSX", "train", "Test", "a\nb", "a\0", "\u202e7", "x" * 61],
    ],
)
def test_label_that_can_not_name_a_folder_everywhere_is_refused(text):
    with pytest.raises(InvalidRequestError, match="label"):
        checked_label(text)


@pytest.mark.parametrize(
    ("text", "label"),
    [(" 7 ", "7"), ("７", "7"), ("007", "007"), ("ကျော်", "ကျော်"), ("e\u0301", "é"), ("-", "-")],
)
def test_label_has_one_spelling(text, label):
    assert checked_label(text) == label


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.text(max_size=6) | st.text("./\\ ~%a7၇", max_size=4))
@example("labels.csv")
@example("manifest.json")
@example("train-images-idx3-ubyte")
@example("😀" * 60)
def test_any_label_is_refused_or_read_back_by_training(text):
    try:
        label = checked_label(text)
    except InvalidRequestError:
        return
    with tempfile.TemporaryDirectory() as root:
        Folder(Path(root)).add(label, PNG)
        assert [sample.label for sample in open_dataset(root).samples] == [label]


def test_labels_that_differ_only_in_case_are_not_mixed(tmp_path):
    folder = Folder(tmp_path)
    folder.add("A", PNG)
    with pytest.raises(InvalidRequestError, match="one folder on macOS"):
        folder.add("a", OTHER)


def test_same_image_is_not_stored_twice_even_by_a_later_run(tmp_path):
    Folder(tmp_path).add("1", PNG)
    with pytest.raises(InvalidRequestError, match="already, as “1”"):
        Folder(tmp_path).add("7", PNG)


def test_earlier_images_are_counted_and_outlast_an_undo(tmp_path):
    (tmp_path / "e\u0301").mkdir()
    for name in ("old.png", ".DS_Store"):
        (tmp_path / "e\u0301" / name).write_bytes(OTHER)
    folder = Folder(tmp_path)
    key = folder.add("é", PNG)
    assert folder.counts() == {"é": 2}
    folder.remove(key)
    assert [path.name for path in tmp_path.rglob("*.png")] == ["old.png"]


@pytest.mark.parametrize("name", ["labels.csv", "train/7/a.png", "train-images-idx3-ubyte"])
def test_dataset_of_another_kind_is_refused(tmp_path, name):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).touch()
    with pytest.raises(FolderError, match=name.partition("/")[0]):
        Folder(tmp_path)


def test_disk_is_not_filled(tmp_path, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=2**20))
    with pytest.raises(FolderError, match="Make room"):
        Folder(tmp_path).add("1", PNG)
    assert list(tmp_path.iterdir()) == []


def test_wifi_is_preferred_to_virtual_networks():
    found = [("lo", "127.0.0.1"), ("virbr0", "192.168.122.1"), ("wlan0", "10.0.0.5")]
    assert local_address(found) == "10.0.0.5"


def test_public_address_is_never_chosen():
    with pytest.raises(ListenError, match="--host"):
        local_address([("lo", "127.0.0.1"), ("eth0", "11.0.0.1"), ("eth1", "169.254.3.4")])
