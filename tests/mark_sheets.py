"""Photos of a printed table that was filled in by hand."""

import cv2
import numpy as np
from PIL import Image

from tests.engine.reading.papers import drawn, rule, write
from tests.scenery import shot

COLUMNS = "roll,,maths,english"
MARKS = [("101", "57", "34"), ("102", "", "72"), ("103", "8", ""), ("104", "45", "23")]

_WALLS = (60, 200, 400, 550, 700)
_TOP, _STEP = 110, 70


def mark_sheet(marks=MARKS, seed=0, *, bow=0, also=None):
    """Each seed holds the camera another way. `also` may draw more on the flat sheet's ink."""
    rng = np.random.default_rng(seed)
    bottom = _TOP + _STEP * (len(marks) + 1)
    printed = np.zeros((bottom + 70, 760), np.uint8)
    cv2.putText(printed, "Class 7, term 2", (60, 70), 0, 1, 255, 2)
    for x, heading in zip(_WALLS, ("Number", "Name", "Maths", "Drama"), strict=False):
        cv2.putText(printed, heading, (x + 10, _TOP + 45), 0, 0.7, 255, 2)
    for row in range(len(marks)):
        cv2.putText(printed, "Bo Gill", (215, _TOP + _STEP * (row + 1) + 45), 0, 0.7, 255, 2)
    ink = printed / np.float32(255)
    for y in range(_TOP, bottom + 1, _STEP):
        rule(ink, (_WALLS[0], y), (_WALLS[-1], y), 0.8)
    for x in _WALLS:
        rule(ink, (x, _TOP), (x, bottom), 0.8)
    for row, texts in enumerate(marks, 1):
        for x, text in zip(_WALLS[:1] + _WALLS[2:], texts, strict=False):
            write(ink, text, x + rng.uniform(14, 26), _TOP + _STEP * row + 18, 32, drawn, rng)
    if also:
        also(ink)
    height, width = ink.shape
    y, x = np.indices(ink.shape, np.float32)
    ink = cv2.remap(ink, x, y + bow * np.sin(np.pi * x / width), cv2.INTER_LINEAR)
    corners = np.float32([(0, 0), (width, 0), (width, height), (0, height)])
    seen = corners + rng.uniform(40, 120, 2) + rng.uniform(-30, 30, (4, 2))
    warp = cv2.getPerspectiveTransform(corners, np.float32(seen))
    photo = shot(ink, rng, contrast=(0.7, 0.9))
    size = width + 160, height + 160
    return Image.fromarray(cv2.warpPerspective(photo, warp, size, borderValue=(90, 70, 50)))
