import cv2
import numpy as np
import pytest
from PIL import Image

from inkdigit_engine.reading_result import ReadOptions
from inkdigit_engine.result import Status
from inkdigit_engine.shell.regions import parse_table
from tests.engine.reading.papers import drawn, rule, write
from tests.mark_sheets import COLUMNS, MARKS, mark_sheet
from tests.pages import draw_page

ONE_EMPTY = [*MARKS[:3], ("104", "", "23")]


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


def test_marks_keep_their_rows_on_a_sheet_that_curls_by_half_a_row(reader):
    assert texts(page_of(reader, mark_sheet(seed=1, bow=35))) == MARKS


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_turned_sheet_is_turned_back(reader, degrees):
    page = page_of(reader, mark_sheet().rotate(degrees, expand=True))
    assert (page.rotation, texts(page)) == (degrees, MARKS)


def test_boxes_lie_on_the_photo_and_not_on_the_flattened_table(reader):
    photo = mark_sheet(ONE_EMPTY)
    marked = mark_sheet(ONE_EMPTY, also=write_at("7", 450, 408))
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

    page = page_of(reader, mark_sheet(ONE_EMPTY, also=dry_pen))
    assert statuses(page, 5) == [Status.SURE, Status.UNSURE, Status.SURE]


@pytest.mark.parametrize(("columns", "count"), [("a,b,c", 3), ("a,,b,c,d", 5)])
def test_wrong_count_of_columns_is_an_error_that_gives_the_right_one(reader, columns, count):
    page = page_of(reader, mark_sheet(), columns)
    assert f"seems to have 4 columns and 5 rows, but {count}" in page.error.message


@pytest.mark.parametrize("size", [(1, 1), (300, 200), None])
def test_page_without_a_table_is_an_error(reader, size):
    image = Image.new("L", size, 255) if size else draw_page("808", "690")
    assert "no table" in page_of(reader, image).error.message


@pytest.mark.parametrize("window", [(0, 0, 920, 500), (0, 300, 920, 690)], ids=["foot", "head"])
def test_table_that_runs_off_the_photo_is_an_error_and_not_a_shorter_table(reader, window):
    assert "runs off" in page_of(reader, mark_sheet().crop(window)).error.message


def test_table_that_only_just_fits_is_read(reader):
    assert texts(page_of(reader, mark_sheet().crop((0, 0, 920, 570)))) == MARKS


def erasing(*windows):
    def erase(ink):
        for window in windows:
            ink[window] = 0

    return erase


FOOT, LEFT, RIGHT, HEAD = np.s_[456:, :], np.s_[:, :64], np.s_[:, 696:], np.s_[100:114, :]


@pytest.mark.parametrize("open_", [[FOOT], [LEFT, RIGHT], [FOOT, LEFT, RIGHT, HEAD]])
def test_table_without_a_border_keeps_its_outer_cells(reader, open_):
    assert texts(page_of(reader, mark_sheet(also=erasing(*open_)))) == MARKS


def test_lines_that_were_drawn_too_long_add_no_column(reader):
    def overshoot(ink):
        for y in range(110, 461, 70):
            rule(ink, (700, y), (752, y), 0.8)

    assert texts(page_of(reader, mark_sheet(also=overshoot))) == MARKS


def test_frame_that_joins_the_table_is_no_part_of_it(reader):
    def frame(ink):
        ink[463:] = 0
        cv2.rectangle(ink, (60, 110), (700, ink.shape[0] - 10), 0.8, 2)

    assert texts(page_of(reader, mark_sheet(MARKS * 2, also=frame))) == MARKS


def test_table_that_goes_on_in_a_second_one_is_read_to_its_end(reader):
    photo = Image.fromarray(np.vstack([mark_sheet(MARKS[:2]), mark_sheet(MARKS[1:])]))
    page = page_of(reader, photo)
    assert texts(page) == MARKS[:2] + MARKS[1:]
    assert [field.row for field in page.fields[::3]] == [2, 3, 5, 6, 7]


def test_row_that_was_added_under_the_table_is_unsure_and_not_lost(reader):
    def add(ink):
        for text, x in (("105", 80), ("62", 420), ("38", 570)):
            write_at(text, x, 475)(ink)

    page = page_of(reader, mark_sheet(also=add))
    assert texts(page) == [*MARKS, ("105", "62", "38")]
    assert statuses(page, 6) == [Status.UNSURE] * 3


def test_first_pupil_who_was_absent_is_not_taken_for_the_headings(reader):
    def absent(ink):
        words = np.zeros(ink.shape, np.uint8)
        for x in (420, 570):
            cv2.putText(words, "absent", (x, 225), 0, 1, 1, 2)
        np.maximum(ink, words, out=ink)
        ink[:178] = 0

    page = page_of(reader, mark_sheet([("101", "", ""), *MARKS[1:]], also=absent))
    assert texts(page) == [("101", "", ""), *MARKS[1:]]


def test_rows_whose_rule_is_missing_are_not_sure(reader):
    gaps = np.s_[316:325, 63:198], np.s_[316:325, 203:398], np.s_[316:325, 403:548]
    assert Status.SURE not in statuses(page_of(reader, mark_sheet(also=erasing(*gaps))), 3)


def test_cell_that_is_hidden_is_not_blank(reader):
    page = page_of(reader, mark_sheet(also=erasing(np.s_[380:450, 560:690])))
    assert statuses(page, 5) == [Status.SURE, Status.SURE, Status.REJECTED]


@pytest.mark.parametrize(
    "ends",
    [((440, 425), (465, 424)), ((440, 442), (470, 410)), ((404, 408), (404, 440))],
    ids=["dash", "slash", "along the wall"],
)
def test_lone_stroke_is_neither_blank_nor_sure(reader, ends):
    page = page_of(reader, mark_sheet(ONE_EMPTY, also=lambda ink: rule(ink, *ends, 1, 3)))
    assert statuses(page, 5)[1] in (Status.UNSURE, Status.REJECTED)


def test_one_along_a_wall_is_not_dropped_from_a_sure_number(reader):
    def eighteen(ink):
        rule(ink, (404, 408), (404, 440), 0.8, 3)
        write_at("8", 414, 408)(ink)

    page = page_of(reader, mark_sheet(ONE_EMPTY, also=eighteen))
    assert statuses(page, 5)[1] == Status.UNSURE


def test_number_on_the_rule_between_two_rows_is_sure_in_neither(reader):
    page = page_of(reader, mark_sheet(ONE_EMPTY, also=write_at("46", 480, 377)))
    assert Status.SURE not in (statuses(page, 4)[1], statuses(page, 5)[1])
