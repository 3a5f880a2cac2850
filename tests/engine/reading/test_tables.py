import numpy as np
import pytest
from PIL import Image

from inkdigit_engine.reading_result import ReadOptions
from inkdigit_engine.result import Status
from inkdigit_engine.shell.regions import parse_table
from tests.engine.reading.papers import drawn, rule, write
from tests.mark_sheets import COLUMNS, MARKS, mark_sheet
from tests.pages import draw_page


def page_of(reader, image, columns=COLUMNS):
    return reader.read([image], ReadOptions(table=parse_table(columns)))[0].pages[0]


def texts(page):
    return list(zip(*[(field.text for field in page.fields)] * 3, strict=True))


def statuses(page, row):
    return [field.status for field in page.fields if field.row == row]


@pytest.mark.parametrize(("seed", "bow"), [(0, 0), (1, 0), (2, 10)])
def test_marks_keep_their_columns_however_the_camera_was_held(reader, seed, bow):
    page = page_of(reader, mark_sheet(seed=seed, bow=bow))
    assert texts(page) == MARKS
    assert statuses(page, 3) == [Status.SURE, Status.BLANK, Status.SURE]


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_turned_sheet_is_turned_back(reader, degrees):
    page = page_of(reader, mark_sheet().rotate(degrees, expand=True))
    assert (page.rotation, texts(page)) == (degrees, MARKS)


def test_boxes_lie_on_the_photo_and_not_on_the_flattened_table(reader):
    photo = mark_sheet([*MARKS[:3], ("104", "", "23")])
    marked = mark_sheet([*MARKS[:3], ("104", "", "23")], also=write_at("7", 450, 408))
    ys, xs = np.nonzero(np.asarray(photo, int)[..., 0] - np.asarray(marked)[..., 0] > 60)
    [box] = [row.box for row in page_of(reader, marked).rows if row.text == "7"]
    truth = xs.min(), ys.min(), np.ptp(xs), np.ptp(ys)
    assert (box.left, box.top, box.width, box.height) == pytest.approx(truth, abs=7)


def write_at(text, x, y):
    return lambda ink: write(ink, text, x, y, 32, drawn, np.random.default_rng(0))


def test_number_that_runs_into_the_next_cell_makes_both_doubtful(reader):
    sheet = mark_sheet([*MARKS[:3], ("104", "", "")], also=write_at("257", 499, 408))
    assert Status.SURE not in statuses(page_of(reader, sheet), 5)[1:]


def test_piece_of_a_stroke_beside_a_number_makes_it_unsure(reader):
    def dry_pen(ink):
        rule(ink, (424, 410), (424, 421), 0.35)
        write_at("2", 436, 408)(ink)

    page = page_of(reader, mark_sheet([*MARKS[:3], ("104", "", "23")], also=dry_pen))
    assert statuses(page, 5) == [Status.SURE, Status.UNSURE, Status.SURE]


def test_wrong_count_of_columns_is_an_error_that_gives_the_right_one(reader):
    page = page_of(reader, mark_sheet(), "roll,maths,english")
    assert "seems to have 4 columns and 5 rows, but 3" in page.error.message


@pytest.mark.parametrize("size", [(1, 1), (300, 200), None])
def test_page_without_a_table_is_an_error(reader, size):
    image = Image.new("L", size, 255) if size else draw_page("808", "690")
    assert "no table" in page_of(reader, image).error.message


@pytest.mark.parametrize("window", [(0, 0, 920, 500), (0, 300, 920, 690)], ids=["foot", "head"])
def test_table_that_runs_off_the_photo_is_an_error_and_not_a_shorter_table(reader, window):
    assert "runs off" in page_of(reader, mark_sheet().crop(window)).error.message


def test_table_that_only_just_fits_is_read(reader):
    assert texts(page_of(reader, mark_sheet().crop((0, 0, 920, 570)))) == MARKS
