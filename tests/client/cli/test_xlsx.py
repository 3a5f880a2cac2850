from pathlib import Path

import pytest
from openpyxl import Workbook, load_workbook

from inkdigit.cli.summary import Tally
from tests.client.cli.running import inkdigit, posix_only, write_digits, write_file, write_model
from tests.drawing import encode
from tests.pages import draw_page

pytestmark = pytest.mark.usefixtures("quick_resume")


def cells_of(column):
    found = []
    for sheet in load_workbook("out.xlsx"):
        found += next(cells[1:] for cells in sheet.columns if cells[0].value == column)
    return found


def values_of(column):
    return [cell.value for cell in cells_of(column)]


def files_here():
    return {path.name for path in Path().iterdir() if path.is_file()}


def test_numbers_are_text_and_keep_their_leading_zeros():
    write_file("in/a.png", encode(draw_page("0072 35")))
    inkdigit("read", "in", "-o", "out.xlsx")
    assert [(cell.value, cell.data_type, cell.number_format) for cell in cells_of("text")] == [
        ("0072", "s", "@"),
        ("35", "s", "@"),
    ]
    assert files_here() == {"out.xlsx"}


def test_label_that_looks_like_a_formula_stays_text(photos):
    inkdigit("classify", photos[0], "-m", write_model("mine.onnx", ["=A1", "b"]), "-o", "out.xlsx")
    assert [(cell.value, cell.data_type) for cell in cells_of("label")] == [("=A1", "s")]


def test_label_that_looks_like_markup_stays_text(photos):
    model = write_model("mine.onnx", ["<r><a</r>", "b"])
    inkdigit("classify", photos[0], "-m", model, "-o", "out.xlsx")
    assert values_of("label") == ["<r><a</r>"]


@pytest.mark.parametrize(("sure", "fill"), [(True, None), (False, "solid")])
def test_only_doubtful_cells_are_highlighted(photos, sure, fill):
    inkdigit("classify", photos[0], "-m", write_model("mine.onnx", "ab", sure), "-o", "out.xlsx")
    assert cells_of("label")[0].fill.fill_type == fill
    assert cells_of("path")[0].fill.fill_type is None


def test_rows_past_the_end_of_a_sheet_go_on_in_another(photos, monkeypatch):
    monkeypatch.setattr("inkdigit.cli.formats.xlsx.ROWS_PER_SHEET", 2)
    inkdigit("classify", *photos[:3], "-o", "out.xlsx")
    inkdigit("classify", "photos", "-o", "out.xlsx", "--resume")
    assert load_workbook("out.xlsx").sheetnames == ["Results", "Results 2", "Results 3"]
    assert values_of("label") == list("01234")


@posix_only
def test_finished_workbook_resumes_with_its_awkward_names_and_corrections():
    write_digits({"in/\x1b_x0041_.png": 1, r"in/\x{41}.png": 2})
    inkdigit("classify", "in", "-o", "out.xlsx")
    book = load_workbook("out.xlsx")
    book.active["C3"] = "9"
    book.save("out.xlsx")
    write_digits({"in/new.png": 3})
    assert "Kept 2 rows" in inkdigit("classify", "in", "-o", "out.xlsx", "--resume").stderr
    assert values_of("label") == list("193")


def test_ctrl_c_leaves_a_workbook_of_the_finished_rows(photos, monkeypatch):
    def interrupt(self, rows):
        if rows[0].path == photos[1]:
            raise KeyboardInterrupt

    monkeypatch.setattr(Tally, "add", interrupt)
    inkdigit("classify", "photos", "-o", "out.xlsx", status=130)
    assert values_of("label") == list("01")


def test_rows_left_by_a_killed_run_are_guarded_and_resumed(photos):
    inkdigit("classify", *photos[:3], "-o", "out.xlsx.partial.csv")
    write_file("out.xlsx.partial.csv", Path("out.xlsx.partial.csv").read_bytes()[:-9])
    assert "--resume" in inkdigit("classify", "photos", "-o", "out.xlsx", status=2).stderr
    assert "Kept 2 rows" in inkdigit("classify", "photos", "-o", "out.xlsx", "--resume").stderr
    assert values_of("label") == list("01234")
    assert files_here() == {"out.xlsx"}


def test_workbook_that_excel_holds_open_costs_no_rows(photos, monkeypatch):
    def refuse(*_):
        raise PermissionError(13, "Permission denied")

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", refuse)
        assert "Excel" in inkdigit("classify", "photos", "-o", "out.xlsx", status=2).stderr
    assert "Kept 5 rows" in inkdigit("classify", "photos", "-o", "out.xlsx", "--resume").stderr


@pytest.mark.parametrize("kind", ["no workbook", "another workbook", "a sheet added"])
def test_file_with_anything_else_in_it_is_refused_and_untouched(photos, kind):
    inkdigit("classify", photos[0], "-o", "out.xlsx")
    book = load_workbook("out.xlsx") if kind == "a sheet added" else Workbook()
    book.create_sheet("Totals").append(["a week's work"])
    book.save("out.xlsx")
    if kind == "no workbook":
        write_file("out.xlsx", b"notes")
    before = Path("out.xlsx").read_bytes()
    inkdigit("classify", "photos", "-o", "out.xlsx", "--resume", status=2)
    assert Path("out.xlsx").read_bytes() == before
    assert files_here() == {"out.xlsx"}


def test_workbook_needs_a_file(photos):
    assert "-o" in inkdigit("classify", "photos", "-f", "xlsx", status=2).stderr
