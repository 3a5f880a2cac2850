import os
from pathlib import Path

import pytest

from inkdigit_training.datasets import open_dataset
from inkdigit_training.datasets.sheets import parse_labels, read_sheets
from inkdigit_training.errors import DataError
from tests.pages import draw_page
from tests.training.labelled import pairs, reasons, run, save, written

ROW = "23457"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def sheet(*rows, turn=0):
    return save(draw_page(*rows).rotate(turn, expand=True), Path("paper.png"))


def as_read(latin, samples):
    return "".join(result.label or "?" for result in latin.classify([s.image for s in samples]))


def test_sheet_becomes_a_packed_file_named_for_it(latin):
    result = run("pack", "--sheet", sheet(*["0123456789"] * 3), "--labels", "0123456789")
    assert result.exit_code == 0, result.output
    dataset = open_dataset("paper.zip")
    samples = dataset.samples + dataset.test
    assert sorted(sample.label for sample in samples) == sorted("0123456789" * 3)
    assert as_read(latin, samples) == "".join(sample.label for sample in samples)


def test_row_with_the_wrong_count_is_reported_and_left_out():
    dataset = read_sheets([sheet(ROW, "2357", ROW, "234557")], ROW)
    assert {sample.name[:-2] for sample in dataset.samples} == {"paper.png/r1", "paper.png/r3"}
    assert reasons(dataset) == {
        "paper.png, row 2": "It should have 5 separate characters, and has 4.",
        "paper.png, row 4": "It should have 5 separate characters, and has 6.",
    }


@pytest.mark.parametrize("labels", [ROW, "abcde"], ids=["known", "unknown"])
@pytest.mark.parametrize("row", ["24357", "24577"])
def test_row_with_the_right_count_in_the_wrong_order_is_left_out(labels, row):
    dataset = read_sheets([sheet(ROW, ROW, row, ROW)], labels)
    assert list(reasons(dataset)) == ["paper.png, row 3"]


@pytest.mark.parametrize("turn", [90, 180, 270])
def test_sheet_is_turned_upright_before_it_is_labelled(latin, turn):
    samples = read_sheets([sheet(ROW, ROW, turn=turn)], ROW).samples
    assert as_read(latin, samples) == "".join(sample.label for sample in samples) == ROW * 2


def test_sideways_sheet_of_an_unknown_script_needs_rotate():
    path = sheet(*[ROW] * 5, turn=90)
    with pytest.raises(DataError, match="--rotate"):
        read_sheets([path], "abcde")
    assert len(read_sheets([path], "abcde", rotate=90).samples) == 25


def test_bad_sheet_costs_the_others_nothing():
    Path("bad.png").write_bytes(b"")
    dataset = read_sheets([Path("bad.png"), sheet(ROW, ROW)], ROW)
    assert (len(dataset.samples), list(reasons(dataset))) == (10, ["bad.png"])


@pytest.mark.parametrize(
    ("text", "labels"),
    [("၀၁၂", ("၀", "၁", "၂")), ("9, 10,11", ("9", "10", "11")), ("ကိခ", ("ကိ", "ခ"))],
)
def test_labels_are_characters_unless_they_are_divided(text, labels):
    assert parse_labels(text) == labels


@pytest.mark.parametrize(
    "arguments",
    [
        "",
        "--sheet paper.png",
        ". --labels 01",
        ". --sheet paper.png --labels 01",
        "--sheet paper.png --labels 23457 --contact-sheet paper.png --overwrite",
    ],
)
def test_wrong_call_is_refused_and_the_photo_is_untouched(arguments):
    before = sheet(ROW).read_bytes()
    assert run("pack", *arguments.split()).exit_code == 2
    assert Path("paper.png").read_bytes() == before


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX names")
def test_results_with_escaped_names_find_their_images():
    save(written(7), Path("in/a\x1b\n.png"))
    run("classify", "in", "-o", "out.csv")
    assert pairs(open_dataset("out.csv").samples) == [(r"in/a\x{1b}\x{0a}.png", "7")]


def test_number_whose_text_does_not_fit_its_characters_is_left_out():
    run("read", sheet("2573", "6940", "3852"), "-o", "out.csv")
    text = Path("out.csv").read_text("utf-8-sig").replace("unsure", "sure")
    Path("out.csv").write_text(text.replace(",6940", ",9406"), "utf-8")
    assert "".join(sample.label for sample in open_dataset("out.csv").samples) == "25733852"
