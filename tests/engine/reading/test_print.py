import numpy as np
import pytest
from PIL import Image, ImageDraw

from inkdigit_engine.catalog import Catalog
from inkdigit_engine.reading import pages
from tests.engine.reading.papers import drawn, write


def test_printed_names_whose_letters_resemble_digits_give_no_number():
    names = ["Oli Soo", "Ian Gill", "Hillside School", "Lois Bell", "Igor Solo"]
    page = Image.new("L", (600, 420), 235)
    for row, name in enumerate(names):
        ImageDraw.Draw(page).text((40, 30 + 72 * row), name, fill=30, font_size=36)
    [reading] = Catalog().reader().read([page])
    assert (reading.status, reading.text) == ("rejected", "")


@pytest.mark.parametrize(("degrees", "readings"), [(0, 1), (180, 2)])
def test_print_shows_which_way_up_a_page_is(reader, monkeypatch, degrees, readings):
    ink = np.zeros((620, 700), np.float32)
    write(ink, "89", 300, 530, 40, drawn, np.random.default_rng(0))
    page = Image.fromarray(np.uint8(235 - 200 * ink))
    for row in range(11):
        words = "Kindly write the number at the end and hand the sheet back"
        ImageDraw.Draw(page).text((30, 30 + 42 * row), words, fill=30, font_size=22)
    views, find = [], pages.find_writing
    monkeypatch.setattr(pages, "find_writing", lambda view: views.append(view) or find(view))
    [read] = reader.read([page.rotate(degrees)])[0].pages
    assert (read.rows[-1].text, read.rotation, len(views)) == ("89", degrees, readings)
