import json
import socket
from pathlib import Path

import pytest
from PIL import Image

from tests.client.cli.running import (
    classify,
    column,
    inkdigit,
    write_digits,
    write_file,
    write_model,
)
from tests.drawing import encode


def test_folder_is_read_into_a_table(photos):
    header, *lines = inkdigit("classify", "photos").stdout.splitlines()
    assert header.split() == ["status", "label", "confidence", "path"]
    cells = [line.split() for line in lines]
    assert [(row[0], row[1], row[3]) for row in cells] == [
        ("sure", str(digit), path) for digit, path in enumerate(photos)
    ]


def test_row_has_the_answer_the_box_and_the_model(latin):
    (row,) = classify(*write_digits({"seven.png": 7}))
    assert 0.9 < row.pop("confidence") <= 1
    box = [row.pop(name) for name in ("left", "top", "width", "height")]
    assert box == pytest.approx([26, 15, 44, 66], abs=4)
    assert row == {
        "path": "seven.png",
        "status": "sure",
        "label": "7",
        "value": 7,
        "error": None,
        "cause": None,
        "model": "latin",
        "model_version": latin.info.version,
    }


def test_blank_page_has_no_value_and_is_no_error():
    (row,) = classify(write_file("blank.png", encode(Image.new("L", (64, 64), 255))))
    assert (row["status"], row["label"], row["value"]) == ("blank", None, None)


def test_bad_file_is_an_error_row_and_exit_status_1(photos):
    write_file("photos/2.png", b"")
    rows = classify("photos", status=1)
    assert column(rows, "value") == [0, 1, None, 3, 4]
    assert (rows[2]["status"], rows[2]["cause"]) == ("error", "unreadable")
    assert "empty" in rows[2]["error"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("nowhere", "nowhere: there is no such file"),
        ("photos --model klingon", "no model named 'klingon'"),
        ("photos --model lost.onnx", "lost.onnx"),
        ("photos --resume", "Name it with -o"),
        ("photos -o out.csv --resume --overwrite", "only one"),
        ("photos -o out.pdf", "--format"),
        ("photos -o nowhere/out.csv", "out.csv can't be written"),
        ("photos -o out.csv --report photos/0.png/report.html", "report.html can't be written"),
    ],
)
def test_wrong_call_is_one_line_and_exit_status_2_and_writes_nothing(photos, arguments, message):
    result = inkdigit("classify", *arguments.split(), status=2)
    (line,) = result.output.splitlines()
    assert message in line
    assert list(Path().iterdir()) == [Path("photos")]


def test_absent_server_is_one_line_and_exit_status_3(photos):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{not_listening.getsockname()[1]}"
        result = inkdigit("classify", "photos", "--server", address, status=3)
    (line,) = result.output.splitlines()
    assert address in line


def test_server_gives_the_same_rows_as_this_machine(photos, shared_server):
    write_file("photos/bad.jpg", b"not a photo")
    remote = classify("photos", "--server", shared_server.address, status=1)
    assert remote == [pytest.approx(row, abs=1e-5) for row in classify("photos", status=1)]


def test_environment_sets_the_default_model_and_the_flag_overrides_it(photos):
    env = {"INKDIGIT_MODEL": write_model("mine.onnx", "ab")}
    assert classify(photos[3], env=env)[0]["label"] == "a"
    assert classify(photos[3], "--model", "latin", env=env)[0]["label"] == "3"


def test_models_lists_versions_labels_and_the_default(latin):
    write_model("models/mine.onnx", "၇၈")
    listing = inkdigit("models", "--models", "models").stdout
    assert f"latin (version {latin.info.version}, default)" in listing
    assert "Labels: ၇ ၈" in listing


def test_models_as_json_lines_marks_the_default_from_the_environment():
    write_model("models/mine.onnx", "ab")
    result = inkdigit("models", "--models", "models", "-f", "jsonl", env={"INKDIGIT_MODEL": "mine"})
    models = map(json.loads, result.stdout.splitlines())
    assert [(m["name"], m["labels"]) for m in models if m["default"]] == [("mine", ["a", "b"])]
