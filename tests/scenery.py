"""Hard surroundings for a digit: from its ink (0 to 1) and a generator, to an image."""

import cv2
import numpy as np


def placed(ink, rng, frame=(480, 640), height=(0.3, 0.6)):
    """Return a frame with the ink somewhere in it, and the ink's left, top, width and height."""
    scale = rng.uniform(*height) * min(frame) / max(ink.shape)
    ink = cv2.resize(ink, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    top, left = (
        int(rng.uniform(0.25, 0.75) * (a - b)) for a, b in zip(frame, ink.shape, strict=True)
    )
    marks = np.zeros(frame, np.float32)
    marks[top : top + ink.shape[0], left : left + ink.shape[1]] = ink
    return marks, (left, top, ink.shape[1], ink.shape[0])


def shot(
    marks, rng, light=1.0, contrast=(0.45, 0.9), paper=(215, 210, 200), pen=(0, 0, 0), grain=3
):
    share = marks[..., None] * rng.uniform(*contrast)
    scene = (np.float32(paper) * (1 - share) + np.float32(pen) * share) * np.atleast_3d(light)
    scene += grain * rng.standard_normal((*marks.shape, 1), np.float32)
    return np.clip(scene, 0, 255).astype(np.uint8)


def lines(shape, ends, rng, strength, tilt=5):
    turn = cv2.getRotationMatrix2D((shape[1] / 2, shape[0] / 2), rng.uniform(-tilt, tilt), 1)
    points = cv2.transform(np.float32(ends), turn).astype(np.int32)
    canvas = cv2.polylines(
        np.zeros(shape, np.uint8), list(points), False, 255, int(rng.integers(1, 4)), cv2.LINE_AA
    )
    return canvas * np.float32(rng.uniform(*strength) / 255)


def _ruling(box, rng, spacing):
    step = box[3] * rng.uniform(*spacing)
    return np.arange(-400 - rng.uniform(0, step), 1400, step)


def ruled(ink, rng, strength=(0.2, 0.6)):
    marks, box = placed(ink, rng)
    ends = [[(-500, y), (1500, y)] for y in _ruling(box, rng, (0.4, 1.4))]
    return shot(np.maximum(marks, lines(marks.shape, ends, rng, strength)), rng)


def darkly_ruled(ink, rng):
    return ruled(ink, rng, (0.8, 1))


def squared(ink, rng):
    marks, box = placed(ink, rng)
    places = _ruling(box, rng, (0.25, 1))
    ends = [[(-500, y), (1500, y)] for y in places] + [[(x, -500), (x, 1500)] for x in places]
    return shot(np.maximum(marks, lines(marks.shape, ends, rng, (0.2, 0.8))), rng)


def boxed(ink, rng):
    marks, (left, top, width, height) = placed(ink, rng, height=(0.3, 0.45))
    x, y = left + width / 2, top + height / 2
    across, down = rng.uniform(0.55, 0.8, 2) * height
    across = max(across, 0.6 * width)
    corners = [
        (x + a * across, y + b * down) for a, b in ((-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1))
    ]
    return shot(np.maximum(marks, lines(marks.shape, [corners], rng, (0.6, 1), tilt=2)), rng)


def underlined(ink, rng):
    marks, (left, top, width, height) = placed(ink, rng, height=(0.2, 0.35))
    x, y = left + width / 2, top + height * rng.uniform(0.98, 1.2)
    ends = [[(x - 1.2 * height, y), (x + 1.2 * height, y)]]
    return shot(np.maximum(marks, lines(marks.shape, ends, rng, (0.6, 1), tilt=2)), rng)


def _slope(shape, rng):
    """Return each pixel's distance from a line through the middle, in frame heights."""
    y, x = np.indices(shape, np.float32)
    angle = rng.uniform(0, 2 * np.pi)
    return ((x - shape[1] / 2) * np.cos(angle) + (y - shape[0] / 2) * np.sin(angle)) / shape[0]


def shadowed(ink, rng):
    marks, _ = placed(ink, rng)
    edge = np.tanh((_slope(marks.shape, rng) + rng.uniform(-0.2, 0.2)) * rng.uniform(5, 100))
    return shot(marks, rng, light=1 - rng.uniform(0.15, 0.3) * (1 + edge))


def faint_in_a_vignette(ink, rng):
    marks, _ = placed(ink, rng)
    y, x = np.indices(marks.shape, np.float32)
    light = 1 - 0.4 * (np.hypot(x - 320, y - 240) / 400) ** 2
    return shot(marks, rng, light=light, contrast=(0.12, 0.25))


def small_in_a_large_frame(ink, rng):
    marks, _ = placed(ink, rng, frame=(750, 1000), height=(0.04, 0.1))
    return shot(marks, rng, light=1 - 0.15 * _slope(marks.shape, rng))


def _on_table(marks, sheet, rng):
    wood = cv2.resize(rng.standard_normal((60, 6), np.float32), marks.shape[::-1])
    table = rng.uniform(0.1, 0.55) * (1 + rng.uniform(0, 0.2) * wood)
    return shot(marks, rng, light=np.where(sheet, 1, table), contrast=(0.35, 0.9))


def by_a_table_edge(ink, rng):
    marks, _ = placed(ink, rng, height=(0.2, 0.4))
    return _on_table(marks, _slope(marks.shape, rng) < rng.uniform(0.42, 0.48), rng)


def on_a_sheet_on_a_table(ink, rng):
    marks, (left, top, width, height) = placed(ink, rng, height=(0.12, 0.3))
    size = tuple(rng.uniform(1.7, 2.6, 2) * max(width, height))
    corners = cv2.boxPoints(((left + width / 2, top + height / 2), size, rng.uniform(-15, 15)))
    sheet = cv2.fillPoly(np.zeros(marks.shape, np.uint8), [corners.astype(np.int32)], 1)
    return _on_table(marks, sheet, rng)


def among_specks(ink, rng):
    marks, _ = placed(ink, rng, height=(0.25, 0.5))
    marks *= rng.uniform(0.4, 1)
    for _ in range(8):
        place = int(rng.integers(640)), int(rng.integers(480))
        cv2.circle(marks, place, int(rng.integers(1, 4)), 1, cv2.FILLED)
    return shot(marks, rng)


def beside_a_pen_or_a_hole(ink, rng):
    marks, (left, top, width, height) = placed(ink, rng, height=(0.2, 0.35))
    x = left + width + 50 if left < 300 else left - 50
    if rng.random() < 0.6:
        cv2.line(marks, (x, 60), (x + int(rng.integers(-15, 15)), 420), 1, 22)
    else:
        cv2.circle(marks, (x, top + height // 2), 32, 1, cv2.FILLED)
    return shot(marks, rng)


def on_a_dashed_line(ink, rng):
    marks, (_, top, _, height) = placed(ink, rng, height=(0.25, 0.4))
    for x in range(40, 600, 28):
        marks[top + height + 10 : top + height + 13, x : x + 16] = 1
    return shot(marks, rng)


def in_colour(ink, rng):
    pens = [(255, 235, 0), (220, 30, 30), (20, 170, 60), (30, 60, 220), (255, 140, 0)]
    marks, _ = placed(ink, rng)
    return shot(marks, rng, contrast=(0.9, 1), paper=(250, 250, 245), pen=pens[rng.integers(5)])


def in_chalk(ink, rng):
    marks, _ = placed(ink, rng)
    return shot(
        marks,
        rng,
        light=1 - 0.3 * _slope(marks.shape, rng),
        paper=(40, 70, 55),
        pen=(235, 235, 235),
    )


def in_heavy_grain(ink, rng):
    return shot(
        placed(ink, rng, frame=(120, 120), height=(0.5, 0.7))[0], rng, contrast=(0.5, 0.7), grain=18
    )


def edge_to_edge(ink, rng):
    scale = rng.uniform(20, 200) / max(ink.shape)
    return shot(cv2.resize(ink, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), rng)


def in_a_scanned_cell(ink, rng):
    """A small crop of a form, with some of the cell's walls along its edges."""
    marks, _ = placed(ink, rng, frame=(48, 40), height=(0.7, 0.9))
    for wall in (np.s_[:2], np.s_[-2:], np.s_[:, :2], np.s_[:, -2:]):
        if rng.random() < 0.6:
            marks[wall] = 1
    return shot(marks, rng)


SCENES = [
    ruled,
    darkly_ruled,
    squared,
    boxed,
    underlined,
    shadowed,
    faint_in_a_vignette,
    small_in_a_large_frame,
    by_a_table_edge,
    on_a_sheet_on_a_table,
    among_specks,
    beside_a_pen_or_a_hole,
    on_a_dashed_line,
    in_colour,
    in_chalk,
    in_heavy_grain,
    edge_to_edge,
    in_a_scanned_cell,
]
