import os
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from inkdigit.stores import without_secrets
from tests.client.cli.running import (
    classify,
    inkdigit,
    linux_only,
    write_digits,
    write_file,
    write_model,
)

OUT = "out.parquet"


@pytest.fixture(autouse=True)
def small_parts(monkeypatch, quick_resume):
    monkeypatch.setattr("inkdigit.cli.parquet.PART_ROWS", 2)


def cells(name):
    return pq.read_table(OUT)[name].to_pylist()


def contents():
    return {path.name: path.read_bytes() for path in Path(OUT).iterdir()}


def test_rows_are_those_of_the_other_formats(photos):
    write_file("photos/bad.png", b"")
    inkdigit("classify", "photos", "-o", OUT, status=1)
    assert pq.read_table(OUT).to_pylist() == classify("photos", status=1)


def test_regions_become_columns(photos):
    inkdigit("read", photos[3], "--region", "a-b=0,0,1,1", "-o", OUT)
    assert cells("a-b") == ["3"]


@linux_only
def test_resuming_keeps_finished_parts_and_retries_errors(photos):
    write_digits({os.fsdecode(b"photos/00\xe9.png"): 7})
    write_file(photos[2], b"half copied")
    inkdigit("classify", "photos", "-o", OUT, status=1)
    Path(OUT, "part-000002.parquet").unlink()
    write_digits({photos[0]: 9, photos[2]: 2})
    assert "Kept 3 rows" in inkdigit("classify", "photos", "-o", OUT, "--resume").stderr
    assert cells("label") == list("071234")


def test_earlier_results_go_only_with_overwrite(photos):
    inkdigit("classify", "photos", "-o", OUT)
    before = contents()
    assert "--resume" in inkdigit("classify", photos[1], "-o", OUT, status=2).stderr
    assert contents() == before
    inkdigit("classify", photos[1], "-o", OUT, "--overwrite")
    assert cells("label") == ["1"]


@pytest.mark.parametrize(
    ("words", "message"),
    [("classify photos -m mine.onnx", "written by latin"), ("read photos", "other columns")],
)
def test_results_of_another_kind_are_not_continued(photos, words, message):
    write_model("mine.onnx", "ab")
    inkdigit("classify", *photos[:3], "-o", OUT)
    before = contents()
    assert message in inkdigit(*words.split(), "-o", OUT, "--resume", status=2).stderr
    assert contents() == before


@pytest.mark.parametrize(("name", "message"), [(OUT, "is a file"), (f"{OUT}/a.txt", "not ours")])
def test_other_files_are_never_overwritten(photos, name, message):
    write_file(name, b"mine")
    assert message in inkdigit("classify", "photos", "-o", OUT, "--overwrite", status=2).stderr
    assert Path(name).read_bytes() == b"mine"


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("s3://key:se/cr?et@bucket/a?region=x", "s3://bucket/a"),
        ("abfs://box@account.test/a?sig=secret", "abfs://box@account.test/a"),
        ("s3://bucket/12:30@home", "s3://bucket/12:30@home"),
        ("what?.png", "what?.png"),
    ],
)
def test_a_url_is_shown_without_its_secrets(url, shown):
    assert without_secrets(url) == shown
