from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.client.cli.running import column, inkdigit, read_rows, write_file, write_model
from tests.drawing import encode
from tests.pages import draw_page, tiff_of
from tests.training.labelled import pairs


@pytest.fixture
def check(browser):
    """Run a command with a model that doubts everything, and open its report."""
    with browser.new_context(viewport={"width": 1280, "height": 800}, offline=True) as context:

        def check(*arguments, labels="78"):
            model = ["-m", write_model("mine.onnx", labels, sure=False)] if labels else []
            inkdigit(*arguments, *model, "-o", "out.csv", "--report", "report.html")
            page = context.new_page()
            page.goto(Path("report.html").absolute().as_uri())
            return page

        yield check


def keys(page, *presses):
    for press in presses:
        if press in ("Enter", "ArrowDown", "ArrowUp", "Escape", "Backspace"):
            page.keyboard.press(press)
        else:
            page.keyboard.type(press)


def saved(page):
    with page.expect_download() as download:
        page.keyboard.press("Control+s")
    assert download.value.suggested_filename == "out-checked.csv"
    download.value.save_as("downloads/out-checked.csv")
    return read_rows("downloads/out-checked.csv")


def dataset_of_saved():
    from inkdigit_training.datasets import open_dataset

    return open_dataset("downloads/out-checked.csv")


def test_digits_are_accepted_corrected_rejected_and_skipped_by_keyboard(photos, check):
    page = check("classify", "photos")
    keys(page, "Enter", "1", "Enter", "Backspace", "Enter", "ArrowDown", "4")
    rows = saved(page)
    assert column(rows, "label") == ["7", "1", "", "7", "4"]
    assert column(rows, "value") == ["7", "1", "", "7", "4"]
    assert column(rows, "status") == ["sure", "sure", "rejected", "unsure", "sure"]
    assert column(rows, "checked") == ["label", "label", "label", "", "label"]
    assert rows[3] == read_rows("out.csv")[3] | {"checked": ""}
    assert pairs(dataset_of_saved().samples) == [
        (photos[0], "7"),
        (photos[1], "1"),
        (photos[4], "4"),
    ]


def test_escape_undoes_a_correction(photos, check):
    page = check("classify", "photos")
    keys(page, "5", "Enter", "ArrowUp", "Escape")
    assert (saved(page)[0]["label"], page.inner_text("#progress")) == (
        "7",
        "Checked 0 of 5 doubtful",
    )


def test_corrections_survive_a_reload_and_checking_goes_on_after_them(photos, check):
    page = check("classify", "photos")
    page.on("dialog", lambda dialog: dialog.accept())
    keys(page, "5", "Enter")
    page.reload()
    keys(page, "6", "Enter")
    assert column(saved(page), "label") == list("56777")


def test_ascii_digits_are_saved_in_the_model_s_script(photos, check):
    page = check("classify", photos[0], labels="၇၈")
    keys(page, "8", "Enter")
    expect(page.get_by_role("button", name="Save")).to_be_focused()
    assert [(row["label"], row["value"]) for row in saved(page)] == [("၈", "8")]


def test_typed_text_stays_one_inert_cell(photos, check):
    page = check("classify", "photos")
    keys(page, '=A1,"x"', "Enter", "-1,5", "Enter")
    assert column(saved(page), "label")[:2] == ['\'=A1,"x"', "-1,5"]


def test_corrected_numbers_become_characters_only_where_the_count_matches(check):
    write_file("a,b.png", encode(draw_page("257 30", "694").rotate(90, expand=True)))
    page = check("read", "a,b.png", "--rotate", 90)
    keys(page, "2.57", "Enter", "300", "Enter")
    assert column(saved(page), "text") == ["2.57", "300", "777"]
    dataset = dataset_of_saved()
    assert [sample.label for sample in dataset.samples] == list("257")
    assert sorted(item.reason for item in dataset.skipped) == [
        "It is unsure, and nobody has checked it. Check it in the report.",
        "It should have 3 separate characters, and has 2.",
    ]


def test_page_of_a_form_is_sure_once_all_its_fields_are_checked(check):
    write_file("form.tif", tiff_of(draw_page("25", "30"), draw_page("69", "47")))
    page = check("read", "form.tif", "--region", "a=0,0,1,.5", "--region", "b=0,.5,1,.5")
    keys(page, "25", "Enter", "30", "Enter", "69", "Enter")
    assert [(r["status"], r["a"], r["b"], r["to_check"], r["checked"]) for r in saved(page)] == [
        ("sure", "25", "30", "", "a b"),
        ("unsure", "69", "77", "b", "a"),
    ]
    assert [sample.label for sample in dataset_of_saved().samples] == list("253069")


def test_boxes_are_drawn_on_the_upright_page_and_lead_to_their_cards(check):
    upright = draw_page("257 30", "694")
    write_file("side.png", encode(upright.rotate(90, expand=True)))
    page = check("read", "side.png", "--rotate", 90, labels=None)
    frame = page.locator("aside img").bounding_box()
    mark = page.locator("aside a", has_text="694").locator("rect")
    box, scale = mark.bounding_box(), upright.width / frame["width"]
    centre = [
        (box[a] + box[b] / 2 - frame[a]) * scale for a, b in (("x", "width"), ("y", "height"))
    ]
    assert centre == pytest.approx([132, 200], abs=5)
    assert (
        page.locator("aside img").evaluate("i => i.decode().then(() => i.naturalWidth)")
        == upright.width
    )
    mark.click()
    expect(page.locator("input:focus")).to_have_value("694")
