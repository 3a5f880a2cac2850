import shutil
from contextlib import closing
from pathlib import Path

import pytest
from PIL import Image
from playwright.sync_api import expect

from inkdigit import ModelInfo, Result, Status
from inkdigit.cli.report import Report
from inkdigit.cli.rows import DIGITS, DigitRow
from inkdigit.cli.summary import Tally
from tests.client.cli.running import inkdigit, png_of, posix_only, write_digits, write_file
from tests.drawing import draw_digit, encode

PHONE = {"width": 360, "height": 740}


@pytest.fixture
def open_report(browser):
    with browser.new_context(viewport=PHONE, offline=True) as context:

        def open_report():
            page = context.new_page()
            page.goto(Path("report.html").absolute().as_uri())
            return page

        yield open_report


def captions(page):
    return page.locator("figcaption:visible").all_inner_texts()


def write_report(answers):
    """Report on files named by their place among `answers`, pairs of status and confidence."""
    tally = Tally(DIGITS)
    with closing(Report(Path("report.html"), False, DIGITS)) as report:
        for number, (status, confidence) in enumerate(answers):
            row = DigitRow.of(Result(status, confidence=confidence))
            row.path = str(number)
            report.add([row])
            tally.add([row])
        report.write(tally, ModelInfo("mine", "1", (), True), "results")


def test_doubtful_images_come_first_and_the_least_confident_first(open_report):
    statuses = [Status.SURE, Status.BLANK, Status.UNSURE, Status.REJECTED, Status.UNSURE]
    write_report(list(zip(statuses, [0.999, None, 0.8, None, 0.4], strict=True)))
    assert captions(open_report()) == list("42310")


def test_long_report_is_paged(open_report):
    write_report([(Status.UNSURE, 0.5)] * 130)
    page = open_report()
    assert len(captions(page)) == 120
    page.get_by_role("link", name="Next").first.click()
    assert captions(page) == [str(number) for number in range(120, 130)]


def test_keyboard_steps_on_to_the_next_page(open_report):
    write_report([(Status.UNSURE, 0.5)] * 130)
    page = open_report()
    page.get_by_label("119", exact=True).press("Enter")
    expect(page.get_by_label("120", exact=True)).to_be_focused()
    expect(page.get_by_label("120", exact=True)).to_be_in_viewport()


def test_link_leads_to_the_first_image_of_a_status(open_report):
    write_report([(Status.UNSURE, 0.5)] * 150 + [(Status.SURE, 0.99)] * 150)
    page = open_report()
    page.get_by_role("link", name="sure", exact=True).first.click()
    expect(page.get_by_text("150", exact=True)).to_be_in_viewport()


def test_huge_report_keeps_the_least_confident_and_says_what_it_left_out():
    write_report([(Status.SURE, 1 - number / 1e6) for number in range(5000)])
    text = Path("report.html").read_text("utf-8")
    assert "shows 2,000 of the 5,000 sure images" in text
    assert text.count("<figure>") == 2000
    assert ">3000<" in text
    assert ">2999<" not in text


def test_report_covers_resumed_rows_and_needs_no_other_file(photos, open_report):
    inkdigit("classify", *photos[:3], "-o", "out.csv", "--report", "report.html")
    inkdigit("classify", "photos", "-o", "out.csv", "--report", "report.html", "--resume")
    shutil.rmtree("photos")
    page = open_report()
    assert sorted(captions(page)) == photos
    assert page.locator("rect").count() == 5
    decoded = "images => Promise.all(images.map(i => i.decode().then(() => i.naturalWidth)))"
    assert page.locator("img").evaluate_all(decoded) == [96] * 5


def test_box_surrounds_the_ink_of_a_photo_stored_sideways(open_report):
    upright = Image.new("L", (600, 400), 255)
    upright.paste(draw_digit(7, 96), (402, 52))
    exif = Image.Exif()
    exif[0x0112] = 6
    write_file("photo.jpg", encode(upright.rotate(90, expand=True), "JPEG", exif=exif))
    inkdigit("classify", "photo.jpg", "--report", "report.html")
    whole, close_up = open_report().locator(".view").all()

    def centre_of_box(view):
        frame, box = view.bounding_box(), view.locator("rect").bounding_box()
        return [
            (box[start] + box[size] / 2 - frame[start]) / frame[size]
            for start, size in (("x", "width"), ("y", "height"))
        ]

    assert whole.locator("img").evaluate("i => i.decode().then(() => i.naturalHeight)") == 128
    assert centre_of_box(whole) == pytest.approx([450 / 600, (100 + 100) / 600], abs=0.02)
    assert centre_of_box(close_up) == pytest.approx([0.5, 0.5], abs=0.02)


@posix_only
def test_names_stay_text_and_fit_a_phone(open_report):
    names = write_digits({'<img src=x onerror="document.title=1">&amp;.png': 1, "w" * 200: 2})
    inkdigit("classify", *names, "--report", "report.html")
    page = open_report()
    assert sorted(captions(page)) == names
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


@pytest.mark.parametrize("name", ["photo.png", "index.html"])
def test_report_never_replaces_a_file_that_is_not_a_report(photos, name):
    write_file(name, png_of(1))
    inkdigit("classify", "--report", name, "photos", status=2)
    assert Path(name).read_bytes() == png_of(1)
