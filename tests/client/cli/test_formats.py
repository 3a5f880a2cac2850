import codecs
import csv
import os
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inkdigit import Box, Cause, Failure, Result, Status
from inkdigit.cli.formats import FORMATS
from inkdigit.cli.rows import DIGITS, DigitRow
from tests.client.cli.running import (
    column,
    inkdigit,
    linux_only,
    posix_only,
    read_rows,
    write_digits,
    write_model,
)

AWKWARD = [*"=+-@';,\" \t\r\n\x1b\x9b\u202e\u2028\\a1.၇", r"\x{1b}", os.fsdecode(b"\xed\xb3\xa9")]
texts = st.lists(st.sampled_from(AWKWARD), min_size=1, max_size=6).map("".join)


@st.composite
def rows(draw):
    result = draw(
        st.builds(
            Result,
            st.sampled_from(Status),
            label=st.none() | texts,
            value=st.none() | st.integers(0, 99),
            confidence=st.none() | st.floats(0, 1),
            box=st.none() | st.just(Box(0, 2, 3, 4)),
            model=texts,
            model_version=st.just("12e456789012"),
            error=st.none() | st.builds(Failure, st.sampled_from(Cause), texts),
        )
    )
    row = DigitRow.of(result)
    row.path = draw(texts)
    return row


quick = settings(derandomize=True, max_examples=150, deadline=None, database=None)


@posix_only
@pytest.mark.parametrize("name", ["csv", "jsonl"])
@quick
@given(row=rows())
def test_row_reads_back_as_it_was_written(name, row):
    format = FORMATS[name](DIGITS)
    (back,) = format.parse(format.lines(row, [row]))
    assert back.path in (row.path, f"./{row.path}")
    back.path = row.path
    assert back == row


@pytest.mark.parametrize("name", ["table", "csv", "jsonl"])
@quick
@given(row=rows())
def test_row_is_one_line_with_no_control_characters(name, row):
    line = FORMATS[name](DIGITS).lines(row, [row])
    assert line.endswith("\n")
    assert line[:-1].isprintable()


@quick
@given(row=rows())
def test_no_csv_cell_is_a_formula(row):
    for cell in next(csv.reader([FORMATS["csv"](DIGITS).lines(row, [row])])):
        assert not cell.lstrip().startswith(tuple("=+-@")) or not cell.lstrip()[1:].strip("1.,၇")


@pytest.mark.parametrize("name", ["=1+1.png", "+1.png", "-1.png", "@SUM(1).png"])
def test_name_that_looks_like_a_formula_stays_text_and_stays_a_path(name):
    write_digits({name: 1})
    inkdigit("classify", ".", "-o", "out.csv")
    assert column(read_rows("out.csv"), "path") == [f".{os.sep}{name}"]


def test_name_stays_one_cell_where_excel_splits_at_semicolons():
    write_digits({"a;=1+1;.png": 1})
    line = inkdigit("classify", ".", "-f", "csv").stdout.splitlines()[1]
    assert len(next(csv.reader([line], delimiter=";"))) == 1


def test_csv_file_tells_excel_that_its_burmese_is_utf8(photos):
    inkdigit("classify", photos[0], "-m", write_model("mine.onnx", "၇၈"), "-o", "out.csv")
    assert Path("out.csv").read_bytes().startswith(codecs.BOM_UTF8 + b"path,status,label,value,")
    (row,) = read_rows("out.csv")
    assert (row["label"], row["value"], row["error"]) == ("၇", "7", "")


@linux_only
@pytest.mark.parametrize("format", ["table", "csv"])
def test_control_characters_and_stray_bytes_in_a_name_are_spelt_out(format):
    write_digits({os.fsdecode(b"\x1b[2J\n\xe9.png"): 1})
    assert r"\x{1b}[2J\x{0a}\x{e9}.png" in inkdigit("classify", ".", "-f", format).stdout


@pytest.mark.parametrize(
    ("arguments", "start"),
    [
        ("-o out.CSV", "path,"),
        ("-o out.jsonl", '{"path"'),
        ("-o out.txt", "status "),
        ("-o out.txt --format csv", "path,"),
    ],
)
def test_format_follows_the_suffix_unless_it_is_given(photos, arguments, start):
    assert inkdigit("classify", "photos", *arguments.split()).stdout == ""
    assert Path(arguments.split()[1]).read_text("utf-8-sig").startswith(start)
