import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from inkdigit_engine.catalog import Catalog
from inkdigit_engine.reading.reader import Reader
from inkdigit_engine.reading_result import ReadOptions, Region
from inkdigit_engine.result import Cause, Status
from tests.drawing import encode
from tests.engine.reading import papers
from tests.scenery import shot

READ = (Status.SURE, Status.UNSURE)


def line(text, **style):
    rng, marks = np.random.default_rng(0), np.zeros((160, 640), np.float32)
    papers.write(marks, text, 40, 60, 36, papers.drawn, rng, **style)
    return shot(marks, rng)


def numbers_of(reading):
    return [number for page in reading.pages for row in page.rows for number in row.numbers]


@pytest.mark.parametrize("paper", papers.PAPERS, ids=lambda paper: paper.__name__)
def test_page_is_read_exactly(reader, paper):
    image, text = paper(papers.drawn, np.random.default_rng(1))
    [reading] = reader.read([image])
    assert (reading.text, reading.pages[0].rotation) == (text, 0)


@pytest.mark.parametrize("text", ["3.50", "-42,75", "007", "3/4", "25-08-2024"])
def test_signs_and_leading_zeros_stay_as_written(reader, text):
    assert reader.read([line(text)])[0].text == text


def test_touching_digits_each_get_a_box_in_order(reader):
    [number] = numbers_of(reader.read([line("2083", gap=-0.06)])[0])
    lefts = [character.box.left for character in number.characters]
    assert number.text == "2083"
    assert lefts == sorted(set(lefts))
    assert abs(number.box.left - 40) <= 4


def test_words_are_not_numbers(reader):
    page = np.full((200, 700), 255, np.uint8)
    cv2.putText(page, "Thank you very much", (30, 110), cv2.FONT_HERSHEY_SIMPLEX, 1.6, 0, 2)
    [reading] = reader.read([page])
    assert (reading.status, reading.text) == (Status.REJECTED, "")


@pytest.mark.parametrize("paper", [papers.plain, papers.ruled, papers.squared, papers.combs])
def test_paper_with_nothing_written_on_it_has_no_text(reader, paper, monkeypatch):
    monkeypatch.setattr(papers, "write", lambda *_, **__: 0)
    [reading] = reader.read([paper(None, np.random.default_rng(0))[0]])
    assert (reading.text, reading.status in READ) == ("", False)


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_page_on_its_side_or_upside_down_is_turned_upright(reader, turns):
    image, text = papers.plain(papers.drawn, np.random.default_rng(1))
    [reading] = reader.read([np.rot90(image, turns)])
    [page] = reading.pages
    assert (reading.text, page.rotation) == (text, 90 * turns)
    assert (page.height, page.width) == image.shape[:2]


def test_few_digits_on_their_side_are_not_sure_nonsense(reader):
    [reading] = reader.read([np.rot90(line("2057"))])
    assert reading.text == "2057" or reading.status != Status.SURE


def test_rotate_overrides_the_turn(reader):
    assert reader.read([line("9066")], ReadOptions(rotate=180))[0].text == "9906"


def test_digits_joins_the_groups_of_one_long_number(reader):
    image = line("092 345 678")
    assert reader.read([image])[0].text == "092 345 678"
    assert reader.read([image], ReadOptions(digits=(9, 9)))[0].text == "092345678"


def test_digits_parts_evenly_spaced_numbers(reader):
    assert reader.read([line("2583", gap=1.2)], ReadOptions(digits=(1, 1)))[0].text == "2 5 8 3"


@pytest.mark.parametrize("digits", [(3, 3), (5, 8)])
def test_number_of_another_length_is_unsure(reader, digits):
    assert reader.read([line("2583")], ReadOptions(digits=digits))[0].status == Status.UNSURE


def test_regions_are_read_apart_in_pixels_or_in_shares(reader):
    image, text = papers.form(papers.drawn, np.random.default_rng(1))
    regions = (
        Region("second", 280, 230, 420, 76),
        Region("first", 280 / 900, 110 / 620, 420 / 900, 76 / 620),
        Region("margin", 750, 100, 140, 400),
        Region("off the page", 5000, 5000, 10, 10),
    )
    [page] = reader.read([image], ReadOptions(regions=regions))[0].pages
    first, second, *_ = text.split("\n")
    assert [field.text for field in page.fields] == [second, first, "", ""]
    assert [field.status for field in page.fields[2:]] == [Status.BLANK, Status.REJECTED]
    assert [row.region for row in page.rows] == ["second", "first"]


@pytest.mark.parametrize("kind", ["TIFF", "PDF"])
def test_every_page_of_a_file_is_read(reader, kind):
    first, *rest = (Image.fromarray(line(text)) for text in ("2058", "", "346"))
    file = encode(first, kind, save_all=True, append_images=rest, resolution=300)
    [reading] = reader.read([file])
    assert [page.text for page in reading.pages] == ["2058", "", "346"]
    assert reading.text == "2058\n346"


def test_bad_page_is_named_and_costs_the_others_nothing(reader):
    first, *rest = (Image.fromarray(line(text)) for text in ("2058", "77", "346"))
    file = bytearray(encode(first, "PDF", save_all=True, append_images=rest, resolution=300))
    second = file.index(b"\xff\xd8\xff", file.index(b"\xff\xd8\xff") + 1)
    file[second + 1000 : second + 1200] = b"\xff\xd9" * 100
    [reading] = reader.read([file])
    assert (reading.status, reading.text) == (Status.ERROR, "2058\n346")
    assert reading.error.message.startswith("Page 2: ")


def test_file_of_too_many_pages_is_refused(reader):
    dot = Image.new("1", (8, 8))
    [reading] = reader.read([encode(dot, "TIFF", save_all=True, append_images=[dot] * 500)])
    assert reading.error.cause == Cause.TOO_LARGE
    assert "501 pages, over the limit of 500" in reading.error.message


def test_bad_image_costs_the_others_nothing(reader):
    readings = reader.read([b"junk", line("2058")], ids=["a", "b"])
    assert [(each.id, each.text) for each in readings] == [("a", ""), ("b", "2058")]
    assert readings[0].error.cause == Cause.UNSUPPORTED


def test_model_with_no_line_model_reads_characters_that_stand_apart(latin):
    assert Reader(latin).read([line("-20.58 3,46")])[0].text == "-20.58 3,46"


def test_model_with_no_line_model_is_not_sure_of_touching_characters(latin):
    assert Reader(latin).read([line("2083", gap=-0.08)])[0].status != Status.SURE


def test_burmese_reading_carries_ascii_digits(shared_data):
    sheet = shared_data / "evaluate-only" / "burmese-sheets" / "sheet-5.jpg"
    [reading] = Catalog().reader("burmese").read([sheet.read_bytes()])
    assert len(reading.pages[0].rows) == 10
    assert ("၀၁၂၃၄၅၆၇၈၉", "0123456789") in [(row.text, row.ascii) for row in reading.pages[0].rows]


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(1, 150), st.integers(1, 260), st.integers(0, 12), st.booleans(), st.booleans())
def test_any_scribble_gets_a_reading_whose_boxes_are_on_the_page(
    reader, rows, columns, strokes, counted, apart
):
    rng, image = np.random.default_rng(strokes), np.full((rows, columns), 230, np.uint8)
    for _ in range(strokes):
        points = rng.integers(0, (columns, rows)) + rng.integers(-25, 25, (3, 2))
        cv2.polylines(
            image, [points.astype(np.int32)], False, int(rng.integers(200)), strokes // 2 + 1
        )
    options = ReadOptions(digits=(2, 3) if counted else None)
    [reading] = (Reader(reader.characters) if apart else reader).read([image], options)
    [page] = reading.pages
    assert reading.status != Status.ERROR
    for box in (number.box for number in numbers_of(reading)):
        assert 0 <= box.left < box.left + box.width <= page.width
        assert 0 <= box.top < box.top + box.height <= page.height


@pytest.mark.parametrize(
    "wrong",
    [
        {"digits": (3, 2)},
        {"digits": (0, 2)},
        {"rotate": 45},
        {"regions": (Region("a", 0, 0, 1, 1),) * 2},
    ],
)
def test_options_that_make_no_sense_are_refused(wrong):
    with pytest.raises(ValueError, match=r"digits|turned|same name"):
        ReadOptions(**wrong)
