"""Finds the grain of a table around the sheet: close streaks that all run one way."""

import cv2
import numpy as np
from cv2.typing import MatLike

from inkdigit_engine.ink.masks import square

_CELL = 8
_WINDOW = 5, 5
# In cells. A run of ones is streaks too, but a short one, away from the frame.
_LEAST_LENGTH = 18
# In grey levels, as a root mean square. A pen's strokes are stronger.
_STRONGEST = 50


def wood_level(darkness: MatLike, paper: MatLike) -> MatLike | None:
    """Return the darkness that a table's streaks reach around each pixel, if there are any."""
    rows, columns = (side // _CELL for side in darkness.shape)
    if min(rows, columns) < 3 or max(rows, columns) < _LEAST_LENGTH:
        return None

    def mean(image: MatLike) -> MatLike:
        return cv2.blur(cv2.resize(image, (columns, rows), interpolation=cv2.INTER_AREA), _WINDOW)

    fine = darkness[: rows * _CELL : 2, : columns * _CELL : 2].astype(np.float32)
    across, down = cv2.Sobel(fine, -1, 1, 0), cv2.Sobel(fine, -1, 0, 1)
    xx, yy, xy = (
        mean(cv2.multiply(*pair)) for pair in ((across,) * 2, (down,) * 2, (across, down))
    )
    level = cv2.sqrt(cv2.max(mean(cv2.multiply(fine, fine)), 0))
    parallel = np.hypot(xx - yy, 2 * xy) > 0.66 * (xx + yy)
    # Ruled paper is parallel too, but mostly bare.
    streaky = parallel & (mean(fine) > 0.58 * level) & (level > 7) & (level < _STRONGEST)
    shades = paper[::_CELL, ::_CELL][:rows, :columns]
    if streaky.mean() < 0.6:
        # Unless it is all there is, a table must be darker than the sheet. Writing may slant.
        streaky &= shades < 0.8 * np.quantile(shades, 0.9)
    if np.count_nonzero(streaky) < _LEAST_LENGTH:
        return None
    spread = cv2.dilate(streaky.view(np.uint8), square(5))
    count, labels, stats, _ = cv2.connectedComponentsWithStats(spread)
    beyond = np.pad(shades[1:-1, 1:-1], 1) == 0
    tables = np.bincount(labels[beyond], minlength=count) > 0
    tables &= stats[:, 2:4].max(axis=1) >= _LEAST_LENGTH
    tables[0] = False
    if not tables.any():
        return None
    table = tables[labels.astype(np.intp)] & (
        shades < 1.2 * cv2.dilate(shades * streaky, square(5))
    )
    reach = cv2.convertScaleAbs(level * table, alpha=2)
    return cv2.resize(reach, darkness.shape[::-1], interpolation=cv2.INTER_NEAREST)
