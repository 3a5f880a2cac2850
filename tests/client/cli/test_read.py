import json
from pathlib import Path

import pytest
from PIL import Image, ImageDraw

from inkdigit import Box, Cause, Failure, Number, PageReading, Reading, Row, Status
from inkdigit.cli.formats import FORMATS
from inkdigit.cli.number_rows import NUMBERS, FileNumbers
from tests.client.cli.running import column, inkdigit, read_rows, write_file, write_model
from tests.drawing import encode
from tests.pages import draw_page, tiff_of

REGIONS = ["--region", "top=0,0,1,0.5", "--region", "ခ=0,160,300,120"]


@pytest.fixture
def scans():
    write_file("in/a.png", encode(draw_page("0072 35", "694")))
    write_file("in/b.tif", tiff_of(draw_page("25", "38"), Image.new("L", (300, 280), 255)))


def cells(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


def test_csv_has_a_row_for_each_number_and_for_a_page_or_file_with_none(scans):
    write_file("in/c.png", b"")
    said = inkdigit("read", "in", "-o", "out.csv", status=1).stderr
    rows = read_rows("out.csv")
    assert [Path(path).name for path in column(rows, "path")] == [
        *["a.png"] * 3,
        *["b.tif"] * 3,
        "c.png",
    ]
    assert cells(rows, "page", "row", "number", "text") == [
        ("1", "1", "1", "0072"),
        ("1", "1", "2", "35"),
        ("1", "2", "1", "694"),
        ("1", "1", "1", "25"),
        ("1", "2", "1", "38"),
        ("2", "", "", ""),
        ("", "", "", ""),
    ]
    assert cells(rows[-2:], "status", "cause") == [("blank", ""), ("error", "unreadable")]
    assert "c.png: The file is empty" in said


def test_json_line_holds_the_text_and_each_character_with_its_box(scans):
    result = json.loads(inkdigit("read", "in/a.png", "-f", "jsonl").stdout)
    assert list(result)[:4] == ["path", "status", "confidence", "text"]
    assert result["text"] == "0072 35\n694"
    nine = result["pages"][0]["rows"][1]["numbers"][0]["characters"][1]
    box = nine["box"]
    assert nine["text"] == "9"
    assert (box["left"] + box["width"] / 2, box["top"] + box["height"] / 2) == pytest.approx(
        (132, 200), abs=4
    )


def test_table_has_a_line_for_each_line_of_writing(scans):
    _, first, second, *_, last = inkdigit("read", "in").stdout.splitlines()
    assert (first.split()[1:3], second.split()[1]) == (["0072", "35"], "694")
    assert last.split()[0] == "blank"
    assert last.endswith("b.tif, page 2")


def test_server_gives_the_same_rows(scans, shared_server):
    arguments = ["read", "in", "-f", "csv", "--digits", "2-4", "--rotate", 0, *REGIONS]
    assert (
        inkdigit(*arguments, "--server", shared_server.address).stdout
        == inkdigit(*arguments).stdout
    )


def test_regions_give_a_column_each_and_a_row_a_page(scans):
    inkdigit("read", "in", "-o", "out.csv", *REGIONS)
    assert cells(read_rows("out.csv"), "page", "top", "ခ") == [
        ("1", "0072 35", "694"),
        ("1", "25", "38"),
        ("2", "", ""),
    ]


def test_regions_in_another_script_also_come_in_ascii(scans):
    model = write_model("mine.onnx", "၇၈")
    inkdigit("read", "in/a.png", "-m", model, "-o", "out.csv", *REGIONS)
    assert cells(read_rows("out.csv"), "ခ", "ခ_ascii") == [("၇၇၇", "777")]


def test_number_of_the_wrong_length_is_unsure(scans):
    inkdigit("read", "in/a.png", "--digits", 4, "-o", "out.csv")
    assert cells(read_rows("out.csv")[1:], "status", "text") == [
        ("unsure", "35"),
        ("unsure", "694"),
    ]


def test_rotate_turns_the_page_clockwise():
    write_file("side.png", encode(draw_page("257", "38").rotate(90, expand=True)))
    inkdigit("read", "side.png", "--rotate", 90, "-o", "out.csv")
    assert cells(read_rows("out.csv"), "text", "rotation") == [("257", "90"), ("38", "90")]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--digits six", "not a count"),
        ("--digits 6-4", "the least first"),
        ("--rotate 45", "is not one of"),
        ("--region 1,2,3,4", "NAME=LEFT,TOP,WIDTH,HEIGHT"),
        ("--region a=1,2,3,x", "four numbers"),
        ("--region a=1,2,3,nan", "above 0"),
        ("--region @a=1,2,3,4", "one word"),
        ("--region status=1,2,3,4", "another name"),
        ("--region a=1,2,3,4 --region a=5,6,7,8", "same name"),
    ],
)
def test_wrong_setting_is_refused_before_the_output_is_touched(scans, arguments, message):
    write_file("out.csv", b"old")
    result = inkdigit("read", "in", "-o", "out.csv", "--overwrite", *arguments.split(), status=2)
    assert message in result.stderr
    assert Path("out.csv").read_bytes() == b"old"


@pytest.mark.parametrize(
    ("out", "more"), [("out.csv", []), ("out.csv", REGIONS), ("out.jsonl", [])], ids=str
)
def test_file_cut_after_any_line_resumes_to_the_uninterrupted_one(scans, quick_resume, out, more):
    arguments = ["read", "in", "-m", write_model("mine.onnx", "78"), "--rotate", 0, *more]
    inkdigit(*arguments, "-o", out)
    whole = Path(out).read_bytes().splitlines(keepends=True)
    for count in range(len(whole) + 1):
        write_file(out, b"".join(whole[:count]))
        inkdigit(*arguments, "-o", out, "--resume")
        assert Path(out).read_bytes() == b"".join(whole), count


def test_rows_that_were_sorted_apart_are_refused_rather_than_lost(scans, quick_resume):
    inkdigit("read", "in", "-o", "out.csv")
    header, first, *rest = Path("out.csv").read_bytes().splitlines(keepends=True)
    mixed = b"".join([header, *rest, first])
    write_file("out.csv", mixed)
    assert "had 3 rows" in inkdigit("read", "in", "-o", "out.csv", "--resume", status=2).stderr
    assert Path("out.csv").read_bytes() == mixed


def test_bad_page_gets_its_own_row_and_signs_stay_as_written():
    box = Box(1, 2, 3, 4)
    numbers = tuple(Number(Status.SURE, 1, text, text, box) for text in ("-1,200.50", "3/4"))
    bad = Failure(Cause.UNREADABLE, "Damaged.")
    pages = (
        PageReading(Status.SURE, rows=(Row(Status.SURE, 1, "", "", box, numbers),)),
        PageReading(Status.ERROR, error=bad),
    )
    record = FileNumbers.of(
        Reading(Status.ERROR, pages=pages, model="m", model_version="1", error=bad)
    )
    record.path = "a.pdf"
    csv = FORMATS["csv"](NUMBERS)
    write_file("out.csv", (csv.header + csv.lines(record, NUMBERS.rows(record))).encode())
    assert cells(read_rows("out.csv"), "page", "status", "text", "error") == [
        ("1", "sure", "-1,200.50", ""),
        ("1", "sure", "3/4", ""),
        ("2", "error", "", "Damaged."),
    ]


def test_summary_does_not_count_a_word_as_a_number():
    page = Image.new("L", (400, 400), 255)
    page.paste(draw_page("472", "35"))
    ImageDraw.Draw(page).text((40, 290), "Remark", fill=0, font_size=64)
    write_file("page.png", encode(page))
    said = inkdigit("read", "page.png").stderr
    assert "2 numbers: " in said
    assert "1 piece of other writing rejected." in said
