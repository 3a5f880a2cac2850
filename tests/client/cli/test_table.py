from pathlib import Path

import pytest
from openpyxl import load_workbook

from inkdigit_training.datasets import open_dataset
from tests.client.cli.running import inkdigit, read_rows, write_file
from tests.drawing import encode
from tests.mark_sheets import COLUMNS, MARKS, mark_sheet

READ = ["read", "marks", "--table", COLUMNS]


@pytest.fixture
def sheet():
    write_file("marks/a.png", encode(mark_sheet([*MARKS[:3], ("007", "6.5", "3/4")])))


def test_workbook_holds_marks_as_numbers_unless_that_would_change_them(sheet, quick_resume):
    for more in ([], ["--resume"]):
        inkdigit(*READ, "-o", "out.xlsx", *more)
        header, *rows = load_workbook("out.xlsx").active.iter_rows(values_only=True)
        places = [header.index(name) for name in ("row", "roll", "maths", "english")]
        assert [[row[place] for place in places] for row in rows] == [
            [2, 101, 57, 34],
            [3, 102, None, 72],
            [4, 103, 8, None],
            [5, "007", 6.5, "3/4"],
        ]


def test_resuming_with_the_columns_in_other_places_is_refused(sheet, quick_resume):
    inkdigit(*READ, "-o", "out.csv")
    other = [*READ[:-1], ",roll,maths,english", "-o", "out.csv", "--resume"]
    assert "other settings" in inkdigit(*other, status=2).stderr


def test_correction_in_the_report_changes_its_own_cell_and_can_be_learnt_from(sheet, browser):
    inkdigit(*READ, "-o", "out.csv", "--report", "check.html")
    page = browser.new_page()
    page.goto(Path("check.html").absolute().as_uri())
    page.get_by_label("a.png, row 3: english").fill("12")
    with page.expect_download() as download:
        page.keyboard.press("Control+s")
    download.value.save_as("checked.csv")
    rows = read_rows("checked.csv")
    assert [(row["english"], row["checked"]) for row in rows[:2]] == [("34", ""), ("12", "english")]
    samples = open_dataset("checked.csv").samples
    assert [each.label for each in samples if "line3-english" in each.name] == ["1", "2"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["a,a"], "same name"),
        ([",,"], "needs a named column"),
        (["roll no,mark"], "one word"),
        (["=a,b"], "one word"),
        (["row,mark"], "another name"),
        (["mark,Mark"], "another name"),
        (["a,b", "--region", "c=0,0,1,1"], "not both"),
    ],
)
def test_wrong_columns_are_refused(arguments, message):
    assert message in inkdigit("read", "marks", "--table", *arguments, status=2).stderr
