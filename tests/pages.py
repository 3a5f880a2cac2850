"""Pages of drawn digits that stand apart."""

from PIL import Image, ImageChops

from tests.drawing import draw_digit, encode

CELL, STEP, LINE, MARGIN = 80, 52, 120, 40


def draw_page(*rows):
    """Return a page with a row for each text of digits and spaces. Each space is a wide gap."""
    rows = [row.replace(" ", "   ") for row in rows]
    width = 2 * MARGIN + CELL + STEP * (max(map(len, rows)) - 1)
    page = Image.new("L", (width, 2 * MARGIN + CELL + LINE * (len(rows) - 1)), 255)
    for down, row in enumerate(rows):
        for across, digit in enumerate(row):
            if digit != " ":
                left, top = MARGIN + STEP * across, MARGIN + LINE * down
                cell = page.crop((left, top, left + CELL, top + CELL))
                page.paste(ImageChops.darker(cell, draw_digit(digit, CELL)), (left, top))
    return page


def tiff_of(first, *others):
    return encode(first, "TIFF", save_all=True, append_images=others)
