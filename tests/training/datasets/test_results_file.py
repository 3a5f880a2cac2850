"""Results that have been through a spreadsheet or pandas."""

import pytest

from inkdigit_training.datasets import open_dataset
from tests.pages import draw_page
from tests.training.labelled import pairs, save, written

HEADER = "path,status,label,model_version,checked"


@pytest.mark.parametrize(
    "text",
    [
        f"{HEADER}\na.png,Sure,7,1,\nb.png,unsure,3,1,",
        f"{HEADER}\na.png,sure,7.0,1,\nb.png,unsure,3.0,1,",
        f"{HEADER.title()}\na.png,sure,7,1,\nb.png,unsure,3,1,",
        f"Monday's pile\n\n{HEADER}\na.png,sure,7,1,\nb.png,unsure,3,1,",
        '"path";"status";"label";"checked"\n"a.png";"sure";7;\n"b.png";"unsure";3;',
    ],
    ids=["capital", "floats", "capital headings", "title", "quoted"],
)
def test_only_the_sure_row_becomes_a_label_however_the_file_was_saved(tmp_path, text):
    save(written(7), tmp_path / "a.png")
    save(written(3), tmp_path / "b.png")
    (tmp_path / "checked.csv").write_text(text, encoding="utf-8")
    assert pairs(open_dataset(tmp_path / "checked.csv").samples) == [("a.png", "7")]


def test_page_and_box_may_be_saved_as_floats(tmp_path):
    save(draw_page("25", "38"), tmp_path / "a.png")
    (tmp_path / "read.csv").write_text(
        "path,page,status,text,left,top,width,height,rotation,file_rows\n"
        "a.png,1.0,sure,38,0.0,160.0,200.0,100.0,0.0,1\n",
        encoding="utf-8",
    )
    assert [each.label for each in open_dataset(tmp_path / "read.csv").samples] == ["3", "8"]
