"""Pages of many kinds. Each takes a pen and a generator, and gives an image and its true text."""

import cv2
import numpy as np

from tests.drawing import draw_digit
from tests.scenery import shot

_SIGNS = {
    ".": [(0.1, 0.93), (0.12, 0.97)],
    ",": [(0.16, 0.88), (0.13, 1.05), (0.02, 1.22)],
    "-": [(0, 0.53), (0.55, 0.5)],
    "/": [(0.55, -0.15), (0, 1.18)],
}


def drawn(digit, height, rng):
    """A pen: it returns a digit's ink, from 0 to 1, cropped."""
    ink = 1 - np.asarray(draw_digit(digit, round(height / 0.7), pen=0.045), np.float32) / 255
    left, top, width, height = cv2.boundingRect((ink > 0.1).astype(np.uint8))
    return ink[top : top + height, left : left + width]


def number(rng, least=2, most=6):
    return "".join(map(str, rng.integers(0, 10, rng.integers(least, most + 1))))


def amount(rng):
    form = rng.choice(["{}.{}", "{},{}", "-{}.{}", "{}/{}", "{}-{}"])
    return form.format(number(rng, 1, 3), number(rng, 2, 2))


def write(marks, text, x, y, height, pen, rng, *, gap=0.22, pitch=None, drift=None, strength=1):
    """Write from `x`, with the digits' tops at `y`, and return where the writing ends."""
    for character in text:
        top = y + (drift(x) if drift else 0)
        if character == " ":
            x += pitch or 1.4 * height
        elif character in _SIGNS:
            points = np.array(_SIGNS[character]) * height + (x, top)
            width = max(2, round(0.07 * height)) + (character == ".")
            cv2.polylines(marks, [points.astype(np.int32)], False, strength, width)
            x = points[:, 0].max() + (gap + 0.05) * height
        else:
            ink = pen(character, height * rng.uniform(0.92, 1.08), rng)
            left = round(x + (pitch - ink.shape[1]) / 2 if pitch else x)
            top = round(top + rng.uniform(-0.05, 0.05) * height)
            place = marks[top : top + ink.shape[0], left : left + ink.shape[1]]
            np.maximum(place, ink * strength, out=place)
            x += pitch or ink.shape[1] + gap * height * rng.uniform(0.6, 1.4)
    return x


def sheet(pen, rng, *, rows=6, leading=2.4, height=34, text=None, strengths=(1,), **style):
    marks = np.zeros((round((rows + 3) * leading * height), 24 * height), np.float32)
    lines = [
        text(rng) if text else f"{number(rng)} {amount(rng)} {number(rng, 2, 4)}"
        for _ in range(rows)
    ]
    for index, line in enumerate(lines):
        x, y = rng.uniform(2, 3) * height, (index + 1.5) * leading * height
        strength = strengths[index % len(strengths)]
        write(marks, line, x, y, height, pen, rng, strength=strength, **style)
    return marks, "\n".join(lines)


def tilted(marks, degrees, fill=0):
    rows, columns = marks.shape
    turn = cv2.getRotationMatrix2D((columns / 2, rows / 2), degrees, 0.85)
    return cv2.warpAffine(marks, turn, (columns, rows), borderValue=fill)


def rule(marks, start, end, strength, width=2):
    line = np.zeros(marks.shape, np.uint8)
    cv2.line(line, np.int32(start), np.int32(end), 255, width)
    np.maximum(marks, line * np.float32(strength / 255), out=marks)


def plain(pen, rng):
    marks, text = sheet(pen, rng, height=int(rng.integers(20, 60)))
    return shot(marks, rng), text


def crowded(pen, rng):
    marks, text = sheet(pen, rng, rows=9, leading=1.45)
    return shot(marks, rng), text


def askew(pen, rng):
    marks, text = sheet(pen, rng)
    return shot(tilted(marks, rng.choice([-1, 1]) * rng.uniform(5, 18)), rng), text


def curved(pen, rng):
    phase = rng.uniform(0, 6)
    marks, text = sheet(pen, rng, drift=lambda x: 28 * np.sin(x / 190 + phase))
    return shot(marks, rng), text


def shadowed(pen, rng):
    marks, text = sheet(pen, rng)
    y, x = np.indices(marks.shape, np.float32)
    edge = np.tanh((x + rng.uniform(-0.6, 0.6) * y - rng.uniform(250, 550)) / rng.uniform(3, 60))
    return shot(marks, rng, light=0.75 - 0.25 * edge), text


def on_a_table(pen, rng):
    marks, text = sheet(pen, rng)
    degrees = rng.uniform(-8, 8)
    paper = tilted(np.ones_like(marks), degrees)
    wood = cv2.resize(rng.standard_normal((200, 10), np.float32), marks.shape[::-1])
    table = rng.uniform(0.15, 0.6) * (1 + rng.uniform(0.05, 0.2) * wood)
    return shot(tilted(marks, degrees), rng, light=paper + (1 - paper) * table), text


def ruled(pen, rng):
    leading = rng.uniform(1.5, 2.4)
    marks, text = sheet(pen, rng, leading=leading)
    strength, offset = rng.uniform(0.25, 0.9), rng.uniform(0.98, 1.2)
    for index in range(-1, 8):
        y = ((index + 1.5) * leading + offset) * 34
        rule(marks, (0, y), (2000, y), strength, 1)
    rule(marks, (45, 0), (45, 2000), strength, 1)
    return shot(tilted(marks, rng.uniform(-8, 8)), rng), text


def squared(pen, rng):
    marks, text = sheet(pen, rng)
    strength = rng.uniform(0.15, 0.45)
    for place in np.arange(5, 900, rng.uniform(22, 45)):
        rule(marks, (0, place), (2000, place), strength, 1)
        rule(marks, (place, 0), (place, 2000), strength, 1)
    return shot(tilted(marks, rng.uniform(-6, 6)), rng), text


def table(pen, rng):
    marks, lines = np.zeros((520, 760), np.float32), []
    strength, step = rng.uniform(0.5, 1), rng.uniform(48, 70)
    for row in range(5):
        cells = [number(rng, 1, 4) for _ in range(4)]
        for column, cell in enumerate(cells):
            x, y = 78 + 150 * column + rng.uniform(0, 12), 60 + step * (row + 0.5) - 16
            write(marks, cell, x, y, 32, pen, rng, gap=0.15)
        lines.append(" ".join(cells))
    for row in range(6):
        rule(marks, (70, 60 + step * row), (670, 60 + step * row), strength)
    for x in range(70, 671, 150):
        rule(marks, (x, 60), (x, 60 + 5 * step), strength)
    return shot(tilted(marks, rng.uniform(-5, 5)), rng), "\n".join(lines)


def combs(pen, rng):
    marks, lines = np.zeros((460, 640), np.float32), [number(rng, 4, 10) for _ in range(4)]
    strength, teeth = rng.uniform(0.5, 1), rng.choice([0, 0, 20, 34])
    for row, line in enumerate(lines):
        top = 50 + 95 * row
        write(marks, line, 80, top + 9, 32, pen, rng, pitch=44)
        for y in (top + 50,) if teeth else (top, top + 50):
            rule(marks, (80, y), (520, y), strength)
        for x in range(80, 521, 44):
            rule(marks, (x, top + teeth), (x, top + 50), strength)
    return shot(tilted(marks, rng.uniform(-4, 4)), rng), "\n".join(lines)


def boxes(pen, rng):
    marks, lines = np.zeros((400, 600), np.float32), [number(rng, 3, 8) for _ in range(3)]
    for row, line in enumerate(lines):
        top = 60 + 100 * row
        write(marks, line, 56, top + 9, 32, pen, rng, pitch=54)
        for x in range(60, 490, 54):
            cv2.rectangle(marks, (x, top), (x + 46, top + 52), 0.8, 2)
    return shot(tilted(marks, rng.uniform(-3, 3)), rng), "\n".join(lines)


def pencil_beside_pen(pen, rng):
    marks, text = sheet(pen, rng, strengths=(1, 0.2, 1, 0.3), leading=1.9)
    return shot(marks, rng, contrast=(0.8, 0.9), grain=2), text


def dusty(pen, rng):
    marks, text = sheet(pen, rng, leading=3)
    for _ in range(40):
        y, x = (int(rng.integers(side - 2)) for side in marks.shape)
        marks[y : y + int(rng.integers(1, 3)), x] = rng.uniform(0.3, 0.8)
    return shot(marks, rng), text


def spaced(pen, rng):
    marks, text = sheet(pen, rng, text=lambda rng: number(rng, 7, 7), gap=rng.uniform(0.8, 1.7))
    return shot(marks, rng), text


def column(pen, rng):
    marks, text = sheet(pen, rng, rows=8, leading=1.7, text=lambda rng: number(rng, 1, 2))
    return shot(marks, rng), text


def short_numbers(pen, rng):
    def marks_out_of_twenty(rng):
        return " ".join(number(rng, size, size) for size in rng.permutation([1, 1, 2, 2, 2]))

    marks, text = sheet(pen, rng, text=marks_out_of_twenty)
    return shot(marks, rng), text


def lone(pen, rng):
    marks, text = np.zeros((900, 1200), np.float32), amount(rng)
    height = rng.choice([25, 50, 90, 140])
    write(marks, text, rng.uniform(30, 1150 - 7 * height), rng.uniform(60, 650), height, pen, rng)
    return shot(marks, rng, light=np.linspace(0.7, 1, 1200, dtype=np.float32)[None]), text


def crop(pen, rng):
    height = rng.choice([16, 24, 40, 80, 160])
    marks, text = np.zeros((round(1.6 * height), 10 * height), np.float32), amount(rng)
    end = write(marks, text, 0.2 * height, 0.22 * height, height, pen, rng)
    return shot(marks[:, : round(end)], rng), text


def chalk(pen, rng):
    marks, text = sheet(pen, rng, rows=3, height=50)
    return shot(marks, rng, paper=(40, 70, 55), pen=(235, 235, 235)), text


def two_pens(pen, rng):
    marks, text = sheet(pen, rng, rows=4)
    red, blue = (
        shot(marks, rng, contrast=(0.9, 1), paper=(240, 240, 235), pen=colour)
        for colour in ((220, 40, 40), (30, 60, 200))
    )
    cut = round(3.2 * 2.4 * 34)
    return np.concatenate([red[:cut], blue[cut:]]), text


def form(pen, rng):
    marks, lines = np.zeros((620, 900), np.float32), [amount(rng) for _ in range(4)]
    labels = ["Amount paid", "Meter reading", "Date and year", "Weight taken"]
    printed = np.zeros(marks.shape, np.uint8)
    cv2.putText(printed, "Please write clearly and keep the form dry", (60, 50), 0, 0.6, 255)
    for row, (label, line) in enumerate(zip(labels, lines, strict=True)):
        top = 110 + 120 * row
        cv2.putText(printed, label, (60, top + 45), 0, 0.6, 255)
        cv2.rectangle(printed, (280, top), (700, top + 76), 255, 2)
        write(marks, line, 305, top + 14, 42, pen, rng)
    return shot(np.maximum(marks, printed / np.float32(255)), rng), "\n".join(lines)


def table_in_perspective(pen, rng):
    image, text = table(pen, rng)
    corners = np.float32([(0, 0), (760, 0), (760, 520), (0, 520)])
    lean = rng.uniform(30, 70)
    seen = corners + np.float32([(lean, 10), (-lean, 25), (0, 0), (0, 0)])
    warp = cv2.getPerspectiveTransform(corners, seen)
    return cv2.warpPerspective(image, warp, (760, 520), borderValue=(70, 50, 40)), text


def cut_from_a_box(pen, rng):
    marks, text = np.zeros((64, 300), np.float32), amount(rng)
    write(marks, text, 20, 13, 36, pen, rng)
    cv2.rectangle(marks, (3, 2), (295, 61), rng.uniform(0.6, 1), 2)
    scale = rng.choice([1, 3])
    return shot(cv2.resize(marks, None, fx=scale, fy=scale), rng), text


def cut_from_a_comb(pen, rng):
    marks, text = np.zeros((58, 364), np.float32), number(rng, 4, 8)
    write(marks, text, 5, 13, 32, pen, rng, pitch=44)
    for x in range(5, 350, 44):
        cv2.rectangle(marks, (x, 3), (x + 44, 54), 0.8, 2)
    return shot(marks, rng), text


def cut_from_a_page(pen, rng):
    """With the feet of the row above, and the heads of the row below."""
    marks, text = sheet(pen, rng, rows=3, leading=1.4, text=lambda rng: number(rng, 5, 5))
    return shot(marks[102:171, 55:270], rng), text.split("\n")[1]


def scanned(pen, rng):
    """A little small writing on a whole page, in black and white."""
    page = np.zeros((2340, 1650), np.float32)
    marks, text = sheet(pen, rng, rows=3, height=26)
    page[400 : 400 + marks.shape[0], 300 : 300 + marks.shape[1]] = marks
    page[:, :9] = 1
    return np.uint8(page < 0.4) * 255, text


PAPERS = [
    plain,
    crowded,
    askew,
    curved,
    shadowed,
    on_a_table,
    ruled,
    squared,
    table,
    combs,
    boxes,
    pencil_beside_pen,
    dusty,
    spaced,
    column,
    short_numbers,
    lone,
    crop,
    chalk,
    two_pens,
    form,
    table_in_perspective,
    cut_from_a_box,
    cut_from_a_comb,
    cut_from_a_page,
    scanned,
]
