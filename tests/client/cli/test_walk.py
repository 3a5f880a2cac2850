import os
from pathlib import Path

from tests.client.cli.running import (
    classify,
    column,
    inkdigit,
    linux_only,
    png_of,
    posix_only,
    write_digits,
    write_file,
)
from tests.drawing import draw_digit, encode


def paths_of(*arguments, status=0):
    return column(classify(*arguments, status=status), "path")


def test_files_come_in_natural_order_with_each_folder_whole():
    names = ["a/2.png", "a/010.png", "a/11.png", "a b.png", "B.png", "p2/z.png", "p10/a.png"]
    written = write_digits({f"in/{name}": 1 for name in reversed(names)})
    assert paths_of("in") == written[::-1]


def test_arguments_keep_their_order(photos):
    assert paths_of(photos[3], photos[1]) == [photos[3], photos[1]]


def test_capital_suffixes_spaces_burmese_and_deep_folders_are_found():
    written = [
        write_file("in/" + "d/" * 60 + "deep.png", png_of(1)),
        write_file("in/my photo.JPG", encode(draw_digit(2), "JPEG")),
        write_file("in/သုံး/၃.png", png_of(3)),
    ]
    rows = classify("in")
    assert (column(rows, "path"), column(rows, "value")) == (written, [1, 2, 3])


@linux_only
def test_name_that_is_not_utf8_is_read_and_can_be_opened_from_json():
    write_digits({os.fsdecode(b"in/caf\xe9.png"): 7})
    (row,) = classify("in")
    assert (os.fsencode(row["path"]), row["value"]) == (b"in/caf\xe9.png", 7)


def test_images_with_no_suffix_or_a_wrong_one_are_found_by_content():
    write_digits({"in/.hidden.png": 1, "in/scan": 2, "in/scan.dat": 3})
    assert column(classify("in"), "value") == [1, 2, 3]


def test_clutter_is_skipped_and_counted(photos):
    for name in (".DS_Store", "Thumbs.db", "._0.png", "labels.csv"):
        write_file(f"photos/{name}", b"\0\5\x16\7 clutter")
    write_digits({"photos/.thumbnails/0.png": 0, "photos/__MACOSX/0.png": 0})
    assert paths_of("photos") == photos
    assert "Skipped 6 " in inkdigit("classify", "photos").stderr


def test_named_file_is_tried_whatever_it_looks_like():
    write_digits({"._1.png": 1, ".hidden/2.png": 2})
    write_file("labels.csv", b"path,label")
    rows = classify("._1.png", ".hidden", "labels.csv", status=1)
    assert column(rows, "value") == [1, 2, None]
    assert rows[2]["cause"] == "unsupported"


def test_overlapping_arguments_give_each_file_once(photos):
    paths = paths_of(photos[4], "photos", Path("photos").absolute(), f"./{photos[4]}")
    assert paths == [photos[4], *photos[:4]]


@posix_only
def test_symlink_loops_give_each_file_once_under_its_own_name():
    written = write_digits({"in/1.png": 1, "in/real/2.png": 2})
    write_digits({"not-asked-for.png": 3})
    Path("in/alias").symlink_to("real")
    Path("in/real/back").symlink_to("..")
    Path("in/up").symlink_to("..")
    Path("in/self").symlink_to("self")
    assert paths_of("in") == written


@posix_only
def test_link_to_a_folder_elsewhere_is_followed_once(photos):
    Path("in").mkdir()
    for name in "bac":
        Path("in", name).symlink_to("../photos")
    assert paths_of("in") == [f"in/a/{digit}.png" for digit in range(5)]


@posix_only
def test_broken_link_to_an_image_is_an_error_and_a_pipe_is_skipped(photos):
    Path("photos/lost.png").symlink_to("gone.png")
    os.mkfifo("photos/pipe.png")
    assert paths_of("photos", status=1) == [*photos, "photos/lost.png"]


def test_folder_that_cannot_be_listed_is_an_error_row(photos, monkeypatch):
    locked = str(Path(write_digits({"photos/locked/1.png": 1})[0]).parent)
    scandir = os.scandir

    # Permissions would not stop root, whom CI may run as.
    def refusing(path):
        if path == locked:
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    rows = classify("photos", status=1)
    assert column(rows, "path") == [*photos, locked]
    assert rows[-1]["error"] == "The folder can't be listed: Permission denied."


def test_missing_file_among_others_costs_them_nothing(photos):
    assert column(classify("gone.png", photos[1], status=1), "status") == ["error", "sure"]


def test_folder_without_images_is_a_wrong_call():
    write_file("in/notes.txt", b"notes")
    assert "no images in in" in inkdigit("classify", "in", status=2).stderr


def test_pattern_that_no_shell_expanded_is_expanded(photos):
    write_digits({"photos/other.gif": 1})
    assert paths_of(Path("photos/*.png")) == photos


def test_name_that_looks_like_a_pattern_is_taken_as_it_is():
    write_digits({"scan[1].png": 4, "scan1.png": 7})
    assert column(classify("scan[1].png"), "value") == [4]
