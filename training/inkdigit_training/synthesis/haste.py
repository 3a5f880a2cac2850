"""What speed does to a pen's path.

A warp of the picture moves strokes that cross together. These changes follow the path instead, so
loops open and close, cusps become loops, and ends fall short or run on.
"""

import numpy as np
from numpy.random import Generator

from inkdigit_training.synthesis.glyphs import pick
from inkdigit_training.synthesis.line_writing import Path
from inkdigit_training.synthesis.strokes import Points, Strokes

_STEPS = 40
_TIMES = np.linspace(0, 1, _STEPS)
# In heights. Paths that lie further apart than this have nothing legible between them.
_ALIKE = 0.2


def hasty(*sources: Path) -> Path:
    """Return a source of hastened paths. Where two that it draws are alike, it mixes them."""

    def path(rng: Generator) -> Strokes:
        one, other = pick(sources, rng)(rng), pick(sources, rng)(rng)
        return hastened(blended(one, other, rng.uniform(-0.4, 0.6)) or one, rng)

    return path


def hastened(strokes: Strokes, rng: Generator) -> Strokes:
    """Return the strokes, 1 high, from a hand that lags, drifts and wanders."""
    strength = rng.uniform(0.3, 1.2)
    return [_hastened(stroke, strength, rng) for stroke in _evenly(strokes)]


def blended(one: Strokes, other: Strokes, share: float) -> Strokes | None:
    """Return a path between the two, if they are written in the same way."""
    if len(one) != len(other):
        return None
    first, second = _evenly(one), _evenly(other)
    if np.abs(first - second).sum(axis=2).mean(axis=1).max() > _ALIKE:
        return None
    return list(first + share * (second - first))


def _hastened(stroke: Points, strength: float, rng: Generator) -> Points:
    length = float(np.hypot(*np.diff(stroke, axis=0).T).sum()) + 1e-6
    lag, drift, early, late = strength * rng.standard_normal(4)
    # The wrist moves the pen across and the fingers move it down, and one may lead the other.
    lag *= min(0.045 / length, 0.05)
    times = np.linspace(0.06 * early / max(length, 1), 1 + 0.09 * late / max(length, 1), _STEPS)
    x = _along(stroke[:, 0], times + lag) + (_TIMES - 0.5) * (0.02 + 0.05 * drift) * length
    y = _along(stroke[:, 1], times - lag)
    knots = np.arange(1, 4)[:, None] * (1.3 * length)
    waves = np.sin(knots * _TIMES + rng.uniform(0, 7, (2, 3, 1))).sum(axis=1)
    moved: Points = np.stack([x, y], axis=1) + 0.02 * strength * waves.T
    return moved


def _along(values: Points, times: Points) -> Points:
    """Beyond either end, the pen goes on as it was heading."""
    before = np.minimum(times, 0) * (values[1] - values[0])
    after = np.maximum(times - 1, 0) * (values[-1] - values[-2])
    extended: Points = np.interp(times, _TIMES, values) + (before + after) * (_STEPS - 1)
    return extended


def _evenly(strokes: Strokes) -> Points:
    """Return each stroke as equal steps, in a frame that is 1 high and centred."""
    paths = []
    for stroke in strokes:
        path = stroke[:, 0] + 1j * stroke[:, 1]
        gone = np.abs(np.diff(path, prepend=path[0])).cumsum()
        paths.append(np.interp(_TIMES * gone[-1], gone, path))
    points = np.stack([np.real(paths), np.imag(paths)], axis=2)
    low, high = points.min(axis=(0, 1)), points.max(axis=(0, 1))
    even: Points = (points - (low + high) / 2) / max(high[1] - low[1], 1e-6)
    return even
