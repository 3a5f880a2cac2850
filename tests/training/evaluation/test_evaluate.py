import json
import os
import shutil
from pathlib import Path

import msgspec
import pytest
from playwright.sync_api import sync_playwright

from inkdigit_engine.catalog import BUILT_IN
from inkdigit_engine.model_file import Source, parse_graph, read_spec, write_spec
from inkdigit_training.datasets import Sample
from inkdigit_training.evaluation import read_all, share_of
from inkdigit_training.evaluation.wording import percent
from tests.drawing import draw_digit, encode
from tests.training.labelled import run, save, written


@pytest.fixture(autouse=True)
def photos(tmp_path, monkeypatch):
    """Seven images: three right, a 7 filed as 2, a blank, a broken one, and a 3 filed as x."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("INKDIGIT_MODEL", raising=False)
    root = Path("photos")
    for name, digit in {"2/a": 2, "2/misfiled": 7, "3/a": 3, "7/a": 7, "x/a": 3}.items():
        save(draw_digit(digit), root / f"{name}.png")
    save(draw_digit(3).point(lambda _: 255), root / "3" / "blank.png")
    (root / "7" / "broken.png").touch()
    return root


def figures(*arguments):
    return json.loads(run("evaluate", *arguments, "--json", "-").stdout)


def counts(share):
    return share["count"], share["total"]


def latin_with(**changes):
    graph = parse_graph((BUILT_IN / "latin.onnx").read_bytes())
    write_spec(graph, msgspec.structs.replace(read_spec(graph), **changes))
    Path("mine.onnx").write_bytes(graph.SerializeToString())
    return "mine.onnx"


# Newcombe (1998), Statistics in Medicine 17, table I.
@pytest.mark.parametrize(
    ("count", "total", "low", "high"),
    [
        (81, 263, 0.2553, 0.3662),
        (15, 148, 0.0624, 0.1605),
        (0, 20, 0, 0.1611),
        (1, 29, 0.0061, 0.1718),
    ],
)
def test_interval_is_wilsons(count, total, low, high):
    share = share_of(count, total)
    assert (share.low, share.high) == pytest.approx((low, high), abs=5e-5)


def test_percentage_is_never_rounded_to_perfect():
    assert [percent(x) for x in (0.99999, 1, 1e-7, None)] == ["99.99%", "100.00%", "0.01%", "-"]


def test_right_is_out_of_all_the_images():
    found = figures("photos")
    assert counts(found["right"]) == (3, 7)
    assert counts(found["sure"]) == (5, 7)
    assert counts(found["sure_but_wrong"]) == (2, 5)
    assert found["statuses"] == {"sure": 5, "unsure": 0, "blank": 1, "rejected": 0, "error": 1}


def test_each_label_has_its_row_of_the_matrix_and_its_precision():
    rows = {row["label"]: row for row in figures("photos")["labels"]}
    assert {label: (row["read_as"], row["unread"]) for label, row in rows.items()} == {
        "2": ({"2": 1, "7": 1}, {}),
        "3": ({"3": 1}, {"blank": 1}),
        "7": ({"7": 1}, {"error": 1}),
        "x": ({"3": 1}, {}),
    }
    assert counts(rows["7"]["precision"]) == (1, 2)


def test_unsure_answer_with_the_correct_label_is_right(latin):
    doubting = msgspec.structs.replace(latin.spec.calibration, temperature=50)
    found = figures("photos", "--model", latin_with(calibration=doubting))
    assert counts(found["right"]) == (3, 7)
    assert found["sure_but_wrong"] == {"count": 0, "total": 0, "share": None, "low": 0, "high": 1}


def test_label_that_the_model_lacks_is_reported_as_such():
    output = run("evaluate", "photos").output
    assert "The model lacks the label of 1 of the images (x)" in output
    assert "Of the others, 50.00% are right." in output


def test_plain_digit_folders_match_a_burmese_model_by_value():
    found = figures("photos", "--model", latin_with(labels=tuple("၀၁၂၃၄၅၆၇၈၉")))
    assert counts(found["right"]) == (3, 7)
    assert [row["label"] for row in found["labels"]] == ["၂", "၃", "၇", "x"]


def test_burmese_labels_survive_a_console_that_cannot_show_them():
    model = latin_with(labels=tuple("၀၁၂၃၄၅၆၇၈၉"))
    output = run("evaluate", "photos", "--model", model, charset="cp1252").output
    assert r"\u1042 (2) read as \u1047 (7)" in output


def test_environment_sets_the_default_model(monkeypatch):
    monkeypatch.setenv("INKDIGIT_MODEL", latin_with())
    assert figures("photos")["model"]["name"] == "mine"


def test_measuring_on_the_training_data_is_pointed_out():
    model = latin_with(sources=(Source("photos"),))
    assert "trained on a dataset of this name" in run("evaluate", "photos", "-m", model).output
    assert "trained on" not in run("evaluate", "photos").output


def test_test_split_is_used_unless_all_is_asked_for(photos):
    save(draw_digit(4), Path("set/test/4/a.png"))
    photos.rename("set/train")
    assert counts(figures("set")["right"]) == (1, 1)
    assert counts(figures("set", "--all")["right"]) == (4, 8)


def test_readings_are_what_classify_says(latin):
    images = [written(digit, hand) for digit in range(10) for hand in range(6)]
    images += [written(digit).rotate(turn, fillcolor=255) for digit in "2457" for turn in (60, 180)]
    files = [b"", *map(encode, images)]
    readings = read_all(latin, [Sample("", "1", file) for file in files])
    for reading, result in zip(readings, latin.classify(files), strict=True):
        assert (reading.status, reading.label) == (result.status, result.label)
        assert reading.confidence == pytest.approx(result.confidence, abs=1e-5)


@pytest.mark.parametrize("option", ["--json", "--report"])
def test_earlier_evaluation_is_replaced_but_no_other_file(photos, option):
    assert [run("evaluate", "photos", option, "out").exit_code for _ in range(2)] == [0, 0]
    photo = photos / "2" / "a.png"
    assert "--overwrite" in run("evaluate", "photos", option, photo).output
    assert photo.read_bytes().startswith(b"\x89PNG")


def test_page_shows_the_mistakes_loads_nothing_and_keeps_labels_as_text(photos):
    chromium = shutil.which("chromium")
    if not chromium:
        assert os.environ.get("CI") != "true", "CI must have chromium on the PATH"
        pytest.skip("there is no chromium on the PATH")
    (photos / "labels.csv").write_text("2/a.png,2\n2/misfiled.png,2\nx/a.png,<i>x</i>\n<i>,1\n")
    run("evaluate", "photos", "--report", "page.html")
    address, loaded = Path("page.html").resolve().as_uri(), []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.on("request", lambda request: loaded.append(request.url))
        page.goto(address)
        assert page.locator(".headlines b").first.inner_text() == "33.33%"
        captions = sorted(page.locator("figcaption").all_inner_texts())
        assert [text.split(",")[0] for text in captions] == ["2 read as 7", "<i>x</i> read as 3"]
        assert page.locator("i").count() == 0
        assert (
            page.evaluate("[...document.images].map(image => image.naturalWidth)") == [96, 28] * 2
        )
    assert [url for url in loaded if not url.startswith("data:")] == [address]
