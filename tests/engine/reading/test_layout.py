import cv2
import numpy as np
import pytest

from inkdigit_engine.decode import decode
from inkdigit_engine.reading.layout import PAGE_SIDE, character_rows, find_spans
from inkdigit_engine.reading.view import View
from inkdigit_engine.reading.writing import find_writing
from tests.engine.reading import papers
from tests.scenery import shot


def glyph_counts(image):
    writing = find_writing(View.of(decode(image, PAGE_SIDE)))
    return [[len(span.glyphs) for span in row] for row in find_spans(writing)] if writing else []


def counts_for(text, **style):
    rng, marks = np.random.default_rng(0), np.zeros((200, 1100), np.float32)
    papers.write(marks, text, 40, 80, 34, papers.drawn, rng, **style)
    return glyph_counts(shot(marks, rng))


@pytest.mark.parametrize("gap", [0.15, 0.6, 1.2, 2.2])
def test_evenly_spaced_characters_are_one_number(gap):
    assert counts_for("2058347", gap=gap) == [[7]]


def test_spaces_part_numbers_even_if_most_gaps_are_spaces():
    assert counts_for("5 7 23 8 40 9") == [[1, 1, 2, 1, 2, 1]]


def test_points_commas_and_dashes_are_glyphs_of_their_number():
    assert counts_for("-3.50 2,75") == [[5, 4]]


def test_fine_point_between_fat_digits_is_kept():
    rng, marks = np.random.default_rng(0), np.zeros((200, 400), np.float32)
    end = papers.write(marks, "38", 40, 80, 34, papers.drawn, rng, gap=0.4)
    papers.write(marks, "25", end + 12, 80, 34, papers.drawn, rng, gap=0.4)
    marks = cv2.dilate(marks, np.ones((5, 5), np.uint8))
    marks[111:115, round(end) - 3 : round(end) + 1] = 1
    assert glyph_counts(shot(marks, rng)) == [[5]]


def test_small_characters_at_the_start_of_a_spaced_row_stay_in_it():
    rng, marks = np.random.default_rng(0), np.zeros((200, 800), np.float32)
    end = papers.write(marks, "000", 40, 90, 17, papers.drawn, rng, pitch=60)
    papers.write(marks, "34567", end, 80, 36, papers.drawn, rng, pitch=60)
    assert glyph_counts(shot(marks, rng)) == [[8]]


def test_digit_that_touches_one_in_the_next_row_is_shared_out():
    rng, marks = np.random.default_rng(0), np.zeros((260, 420), np.float32)
    for top in (70, 118):
        papers.write(marks, "23856", 60, top, 34, papers.drawn, rng, pitch=34)
    marks[100:124, 144:147] = 1
    assert glyph_counts(shot(marks, rng)) == [[5], [5]]


def test_character_boxes_are_where_the_characters_were_written():
    rng, marks = np.random.default_rng(0), np.zeros((1200, 1600), np.float32)
    for top in (200, 500, 800):
        papers.write(marks, "0123456789", 100, top, 90, papers.drawn, rng, pitch=140)
    rows = character_rows(decode(shot(marks, rng), PAGE_SIDE))
    middles = [
        [(box.left + box.width / 2, box.top + box.height / 2) for box in row] for row in rows
    ]
    expected = [[(170 + 140 * x, top + 45) for x in range(10)] for top in (200, 500, 800)]
    assert np.abs(np.array(middles) - expected).max() < 14


def test_every_cheque_amount_is_one_row(shared_data):
    paths = sorted((shared_data / "evaluate-only" / "cheques").glob("*/*"))
    assert [path.name for path in paths if len(glyph_counts(path.read_bytes())) != 1] == []
