from pathlib import Path

import pytest
from PIL import Image, ImageDraw

from inkdigit import Explanation, Result, Status
from inkdigit.cli.explain_folder import write_folder
from inkdigit_engine.explanation import Picture
from tests.client.cli import test_report
from tests.client.cli.running import inkdigit, png_of, write_file, write_model
from tests.client.cli.test_commands import words_and_modules
from tests.drawing import draw_digit, encode

BLANK = encode(Image.new("L", (40, 40), 255))


@pytest.fixture
def seven():
    return write_file("seven.png", png_of(7))


@pytest.fixture
def explained(browser):
    with browser.new_context(viewport=test_report.PHONE, offline=True) as context:

        def explained(*arguments, status=0):
            inkdigit("explain", *arguments, "-o", "out", status=status)
            page = context.new_page()
            page.goto(Path("out/index.html").absolute().as_uri())
            return page

        yield explained


def files_in(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def test_it_prints_the_answer_and_writes_a_folder_named_for_the_image(seven):
    lines = inkdigit("explain", seven).stdout.splitlines()
    assert lines[0] == "seven.png: 7, sure"
    assert str(Path("seven-explained/index.html")) in lines[-1]
    wanted = {"1-step-1-image.png", "2-strokes-4-segments.png", "3-layer-01-conv.png"}
    assert files_in("seven-explained").keys() >= wanted


def test_the_page_shows_every_stage_and_fits_a_phone(seven, explained):
    page = explained(seven)
    assert page.locator("h1").inner_text() == "7 sure"
    headings = ["At a glance", "Preprocessing", "Strokes", "Layers", "Scores"]
    assert page.locator("h2").all_inner_texts() == headings
    assert page.locator("section:not(#glance) img").count() == len(files_in("out")) - 1
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert page.evaluate("document.documentElement.scrollWidth") == test_report.PHONE["width"]
    assert "sure from" in page.locator("#scores").inner_text()


def test_the_glance_shows_the_view_in_which_a_mark_was_left_out(explained):
    image = draw_digit(5, 400, height=0.2, pen=0.012)
    ImageDraw.Draw(image).line((40, 40, 60, 40), fill=0, width=4)
    page = explained(write_file("five.png", encode(image)))
    wide, close = (each.get_attribute("src") for each in page.get_by_alt_text("chosen").all())
    assert page.locator("#glance img").nth(1).get_attribute("src") == wide != close


def test_a_blank_and_a_damaged_file_get_a_page_too(explained):
    assert "full contrast" in explained(write_file("blank.png", BLANK)).inner_text("#glance")
    page = explained(write_file("cut.png", png_of(7)[:100]), status=1)
    assert "PNG" in page.inner_text("header p")


def test_labels_and_file_names_stay_text(explained):
    model = write_model("mine.onnx", ["<img src=x>", "b"])
    page = explained(write_file("a&amp;b.png", png_of(7)), "--model", model)
    assert page.inner_text("h1 b") == "<img src=x>"
    assert page.title().startswith("a&amp;b.png")
    assert page.locator("img[src=x]").count() == 0


def test_a_second_run_replaces_the_first_and_nothing_else(seven):
    write_file("out/1-step-9-mine.png", b"mine")
    inkdigit("explain", seven, "-o", "out")
    inkdigit("explain", write_file("blank.png", BLANK), "-o", "out")
    inkdigit("explain", "blank.png", "-o", "fresh")
    assert files_in("out") == files_in("fresh") | {"1-step-9-mine.png": b"mine"}


@pytest.mark.parametrize("name", ["index.html", "1-step-1-image.png"])
def test_a_file_that_is_not_ours_is_never_overwritten(seven, name):
    write_file(f"out/{name}", b"mine")
    assert name in inkdigit("explain", seven, "-o", "out", status=2).stderr
    assert files_in("out") == {name: b"mine"}


def test_the_image_being_explained_is_never_replaced(seven):
    inkdigit("explain", seven, "-o", "out")
    before = files_in("out")
    inkdigit("explain", "out/1-step-1-image.png", "-o", "out", status=2)
    assert files_in("out") == before


def test_a_pictures_name_never_becomes_a_path():
    steps = (Picture("/../../up", "", "", b"png"),)
    write_folder(Path("out"), Explanation(Result(Status.BLANK), steps=steps), Path("a.png"))
    assert files_in("out").keys() == {"index.html", "1-step-1-up.png"}


def test_it_needs_no_training_libraries_and_a_server_gives_the_same_files(seven, shared_server):
    assert not words_and_modules("explain", seven, "-o", "here") & {"torch", "matplotlib"}
    remote = words_and_modules("explain", seven, "-o", "there", "--server", shared_server.address)
    assert not remote & {"onnxruntime", "cv2"}
    assert files_in("there") == files_in("here")
