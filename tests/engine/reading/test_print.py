from PIL import Image, ImageDraw

from inkdigit_engine.catalog import Catalog


def test_printed_names_whose_letters_resemble_digits_give_no_number():
    names = ["Oli Soo", "Ian Gill", "Hillside School", "Lois Bell", "Igor Solo"]
    page = Image.new("L", (600, 420), 235)
    for row, name in enumerate(names):
        ImageDraw.Draw(page).text((40, 30 + 72 * row), name, fill=30, font_size=36)
    [reading] = Catalog().reader().read([page])
    assert (reading.status, reading.text) == ("rejected", "")
