"""What real mark sheets, logs and forms have on them besides the digits."""

import cv2
import numpy as np
import pytest

from inkdigit_engine.reading_result import ReadOptions
from inkdigit_engine.result import Status
from tests.engine.reading import papers
from tests.scenery import shot


@pytest.fixture
def page():
    return np.zeros((300, 700), np.float32)


def write(marks, text, x, y=120, height=36, **style):
    return papers.write(marks, text, x, y, height, papers.drawn, np.random.default_rng(0), **style)


def type_(marks, text, x, y, scale=0.8):
    printed = cv2.putText(np.zeros(marks.shape, np.uint8), text, (x, y), 0, scale, 255, 2)
    np.maximum(marks, printed / np.float32(255), out=marks)
    return x + cv2.getTextSize(text, 0, scale, 2)[0][0]


def grid(marks, xs, ys, strength=0.8):
    for y in ys:
        papers.rule(marks, (xs[0], y), (xs[-1], y), strength)
    for x in xs:
        papers.rule(marks, (x, ys[0]), (x, ys[-1]), strength)


def read(reader, marks, light=1.0, **options):
    image = shot(marks, np.random.default_rng(0), light, contrast=(0.8, 0.9), grain=2)
    return reader.read([image], ReadOptions(**options))[0]


def statuses(reading):
    numbers = [number for row in reading.pages[0].rows for number in row.numbers]
    return [number.status for number in numbers if number.text]


def wood(shape):
    rng, x = np.random.default_rng(0), np.indices(shape)[1]
    bend = cv2.resize(rng.standard_normal((4, 9), np.float32), shape[::-1], None, 0, 0, 2)
    return np.float32(0.6 - 0.15 * np.maximum(0, np.sin((x + 18 * bend) / 3)) ** 3)


def test_digit_that_touches_its_cell_is_kept(reader, page):
    grid(page, [60, 260, 460], [96, 158, 220])
    write(page, "68", 100)
    write(page, "35", 300)
    assert read(reader, page).text == "68 35"


def test_narrow_table_is_not_a_comb(reader, page):
    grid(page, range(60, 480, 76), [108, 168])
    for column, mark in enumerate(["20", "7", "35", "48", "9"]):
        write(page, mark, 98 + 76 * column - 14 * len(mark), gap=0.12)
    assert read(reader, page).text == "20 7 35 48 9"


def test_digits_never_joins_the_cells_of_a_table(reader, page):
    grid(page, [60, 170, 280], [106, 170])
    write(page, "25", 100)
    write(page, "38", 185)
    reading = read(reader, page, digits=(4, 4))
    assert statuses(reading) == [Status.UNSURE] * 2


def test_lone_digits_in_columns_are_separate_numbers(reader, page):
    for y, row in ((50, ("25", "38")), (130, ("5", "3")), (210, ("47", "60"))):
        write(page, row[0], 100, y)
        write(page, row[1], 240, y)
    assert read(reader, page).text == "25 38\n5 3\n47 60"


def test_hairline_minus_is_kept(reader, page):
    write(page, "42", 200)
    page[137:139, 170:192] = 0.2
    assert read(reader, page).text == "-42"


def test_faint_point_is_kept(reader, page):
    end = round(write(page, "23", 200))
    write(page, "50", end + 12)
    page[151:154, end : end + 3] = 0.3
    assert read(reader, page).text == "23.50"


def test_faint_rule_under_a_number_gives_it_no_points(reader, page):
    write(page, "2358", 200, gap=0.4)
    papers.rule(page, (0, 154), (700, 154), 0.12, 1)
    assert read(reader, page).text == "2358"


def test_ring_around_a_mark_is_no_digit(reader, page):
    end = write(page, "47", 200)
    cv2.ellipse(page, (round(end + 195) // 2, 138), (58, 42), 0, 0, 360, 1, 3)
    assert read(reader, page).text == "47"


def test_number_that_is_struck_out_is_not_sure(reader, page):
    end = write(page, "5387", 120)
    papers.rule(page, (112, 141), (end, 136), 1, 3)
    write(page, "264", 420)
    reading = read(reader, page)
    assert (reading.text.split()[-1], reading.status) == ("264", Status.UNSURE)


def test_double_underline_is_no_number(reader, page):
    write(page, "3750", 200)
    for y in (176, 184):
        papers.rule(page, (200, y), (300, y + 3), 1, 3)
    assert read(reader, page).text == "3750"


def test_number_close_to_its_label_is_read(reader, page):
    write(page, "85", type_(page, "Number of hens", 60, 154, 0.9) + 14)
    assert read(reader, page).text == "85"


def test_thousands_that_start_with_zeros_are_one_number(reader, page):
    write(page, "000", write(page, "25", 100) + 30)
    assert read(reader, page).text == "25000"


def test_groups_that_may_be_one_number_are_unsure(reader, page):
    write(page, "348", write(page, "25", 100) + 30)
    reading = read(reader, page)
    assert (reading.text, statuses(reading)) == ("25 348", [Status.UNSURE] * 2)
    assert read(reader, page, digits=(3, 6)).text == "25348"


def test_short_number_upside_down_is_turned(reader, page):
    write(page, "473", 200)
    assert read(reader, np.ascontiguousarray(page[::-1, ::-1])).text == "473"


def test_grain_of_a_table_is_no_number(reader):
    marks = np.zeros((600, 800), np.float32)
    assert read(reader, marks, wood(marks.shape)).text == ""
    write(marks, "258", 300, 280)
    light = wood(marks.shape)
    light[90:520, 100:700] = 1
    assert read(reader, marks, light).text == "258"


def test_short_numbers_in_a_shadow_are_read(reader, page):
    for y in (50, 130, 210):
        write(page, "2358", 60, y)
        write(page, "06", 520, y)
    light = np.interp(np.arange(700), [300, 400], [1, 0.55]).astype(np.float32)[None]
    assert read(reader, page, light).text == "\n".join(["2358 06"] * 3)


def test_letter_among_digits_costs_the_number_none_of_them(reader, page):
    end = write(page, "4573", write(page, "23", 60) + 14)
    write(page, "92", type_(page, "W", round(end), 156, 1.6) + 8)
    reading = read(reader, page)
    assert (reading.text, reading.status) == ("234573?92", Status.UNSURE)


@pytest.mark.parametrize("rise", [2, 17])
def test_correction_does_not_join_what_was_struck_out_as_a_sure_number(reader, page, rise):
    end = write(page, "53", 120)
    papers.rule(page, (114, 138 + rise), (end, 138 - rise), 1, 3)
    write(page, "26", end + 12)
    assert read(reader, page).status == Status.UNSURE


def with_point(page):
    """Write 23.5, and return the column of its point."""
    x = round(write(page, "23", 200)) + 2
    write(page, "5", x + 10)
    cv2.circle(page, (x, 155), 3, 0.7, -1)
    return x


def over(page, start, end):
    line = np.zeros_like(page)
    papers.rule(line, start, end, 0.7)
    return 1 - (1 - page) * (1 - line)


def test_point_on_a_rule_is_kept(reader, page):
    with_point(page)
    assert read(reader, over(page, (0, 156), (700, 156))).text == "23.5"


def test_point_on_an_upright_line_parts_no_number(reader, page):
    x = with_point(page)
    assert read(reader, over(page, (x, 0), (x, 300))).text == "23.5"


def test_room_for_a_point_on_a_black_rule_makes_a_number_unsure(reader, page):
    with_point(page)
    papers.rule(page, (0, 155), (700, 155), 1, 5)
    assert read(reader, page).status == Status.UNSURE
