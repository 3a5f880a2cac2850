import http.client
import io
import json
import re
import shutil
import subprocess
import sys
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

import cv2
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from inkdigit_engine.limits import MAX_IMAGE_BYTES
from inkdigit_training.datasets import open_dataset, prepared
from tests.browsing import PHONE, SEVEN, choose, draw, fits_the_screen, visiting
from tests.drawing import draw_digit, encode
from tests.serving import linux_only

WITHOUT_TORCH = "import sys; sys.modules['torch'] = None; from inkdigit.cli import main; main()"


@contextmanager
def collecting(root):
    """Yield the process, its link, and what it printed before the link."""
    command = [sys.executable, "-Xutf8", "-c", WITHOUT_TORCH, "collect", root, "--host=127.0.0.1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as process:
        try:
            lines = []
            while not (line := process.stdout.readline()).startswith("http://"):
                assert line, "The command ended."
                lines.append(line.rstrip("\n"))
            yield process, line.strip(), lines
        finally:
            process.kill()


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    root = tmp_path_factory.mktemp("collect") / "photos"
    with collecting(root) as (_, link, lines):
        yield root, link, lines


@pytest.fixture
def root(run):
    for folder in run[0].iterdir():
        shutil.rmtree(folder)
    return run[0]


@pytest.fixture
def link(run, root):
    return run[1]


@pytest.fixture(scope="module")
def tab(browser, run):
    with visiting(browser, run[1], **PHONE) as tab:
        yield tab


@pytest.fixture
def page(tab, link):
    tab.goto(link)
    return tab


def call(method, url, body=None, headers=None):
    parts = urlsplit(url)
    with closing(http.client.HTTPConnection(parts.netloc)) as connection:
        connection.request(method, f"{parts.path}?{parts.query}", body, headers or {})
        response = connection.getresponse()
        return response.status, json.load(response)


def add(page, label):
    page.get_by_label("Label", exact=True).fill(label)
    page.get_by_role("button", name="Add").click()


def counts(page):
    return page.locator("#counts button")


def test_qr_code_holds_the_link(run):
    _, link, lines = run
    blocks = [line for line in lines if re.fullmatch("[ █▀▄]+", line)]
    rows = [[each in light for each in line] for line in blocks for light in ("█▀", "█▄")]
    picture = np.kron(np.array(rows, np.uint8) * 255, np.ones((6, 6), np.uint8))
    assert cv2.QRCodeDetector().detectAndDecode(picture)[0] == link


def test_photos_and_drawings_become_a_dataset_that_training_reads(page, root):
    choose(page, {"a.jpg": encode(draw_digit(3, 600), "JPEG"), "b.png": 3})
    add(page, "၃")
    expect(counts(page)).to_have_text(["၃×2"])
    page.get_by_label("Draw", exact=True).check()
    draw(page, SEVEN)
    add(page, "7")
    expect(counts(page)).to_have_text(["၃×2", "7×1"])
    dataset = prepared(open_dataset(root))
    assert [sample.label for sample in dataset.samples] == ["7", "၃", "၃"]
    assert dataset.skipped == ()


def test_page_takes_back_its_own_last_image_and_not_another_phones(page, link, root):
    choose(page, {"a.png": 1})
    add(page, "1")
    expect(counts(page)).to_have_text(["1×1"])
    call("POST", f"{link}images?label=2", encode(draw_digit(2)))
    page.get_by_role("button", name="Take back").click()
    expect(counts(page)).to_have_text(["2×1"])
    assert [path.name for path in root.iterdir()] == ["2"]


def test_refused_label_keeps_the_photo_for_another_try(page):
    choose(page, {"a.png": 1})
    add(page, "<b>1</b>")
    expect(page.get_by_role("status")).to_contain_text("“<b>1</b>” can't name a folder")
    add(page, "&amp;" + "w" * 55)
    expect(counts(page)).to_have_text(["&amp;" + "w" * 55 + "×1"])
    assert fits_the_screen(page)


def test_bad_file_among_several_is_named_and_the_rest_are_added(page):
    choose(page, {"bad.png": b"words", "a.png": 1})
    add(page, "1")
    expect(page.get_by_role("status")).to_contain_text("Added 1 image as 1. bad.png: The file is")


def test_photo_is_stored_upright_and_in_colour_with_no_metadata(link, root):
    upright = Image.new("RGB", (300, 200), "white")
    upright.paste("blue", (20, 20), Image.eval(draw_digit(7), lambda shade: 255 - shade))
    exif = Image.Exif()
    exif[0x0112] = 6
    exif.get_ifd(0x8825)[2] = (16.0, 47.0, 54.0)
    photo = encode(upright.rotate(90, expand=True), "JPEG", exif=exif, quality=95, xmp=b"<gps/>")
    assert Image.open(io.BytesIO(photo)).getexif().get_ifd(0x8825)
    call("POST", f"{link}images?label=7", photo)
    with Image.open(next(root.rglob("*.png"))) as stored:
        assert np.abs(np.asarray(stored, int) - upright).mean() < 0.5
        assert stored.info == {}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (encode(draw_digit(7), "JPEG")[:-300], "truncated"),
        (encode(Image.new("L", (200, 200), 240)), "No writing"),
    ],
    ids=["empty", "cut", "blank"],
)
def test_bad_image_is_refused_with_its_cause(link, root, content, cause):
    status, reply = call("POST", f"{link}images?label=7", content)
    assert status == 400
    assert cause in reply["error"]
    assert list(root.iterdir()) == []


def test_huge_upload_is_refused_before_it_is_sent(link):
    headers = {"Content-Length": str(MAX_IMAGE_BYTES + 1)}
    status, reply = call("POST", f"{link}images?label=7", headers=headers)
    assert status == 413
    assert "128 MiB" in reply["error"]


def test_nothing_is_served_without_the_whole_link(link, root):
    origin = link.rsplit("/", 2)[0]
    for base in (f"{origin}/", f"{link[:-2]}/", f"{link[:-1]}x/", f"{origin}/%E1%81%87/"):
        for path in ("", "counts", "web/collect.js"):
            assert call("GET", base + path)[0] == 404
        assert call("POST", f"{base}images?label=7", encode(draw_digit(7)))[0] == 404
    assert list(root.iterdir()) == []


def test_link_works_without_its_last_slash(page, link):
    page.goto(link[:-1])
    expect(page.get_by_role("heading", name="No images yet in photos")).to_be_visible()


@linux_only
def test_each_run_has_a_new_link_and_ends_with_the_next_step(link, tmp_path):
    with collecting(tmp_path) as (process, other, _):
        call("POST", f"{other}images?label=7", encode(draw_digit(7)))
        process.terminate()
        assert f"Images: 1. Labels: 1.\nNext: inkdigit train {tmp_path}" in process.stdout.read()
        assert process.wait() == 0
    assert urlsplit(other).path != urlsplit(link).path
