"""Joins neighbouring groups for as long as one line or arc explains their directions.

On a circle, the direction at a place `z` is `a + ikz`. That is linear in `a` and the curvature
`k`, so the best fit to any set of pixels follows from a few sums, which add when groups join.
"""

import math
from operator import add
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from inkdigit_engine.strokes.arcs import Arcs
from inkdigit_engine.strokes.flow import Flow
from inkdigit_engine.strokes.groups import Groups

# In pixels times squared radians. Less gives more and shorter segments, which cover a little more.
_DEAREST_JOIN = 0.7
# In pixels. Less than this is a ragged edge or the tip of a stroke, and joins at any cost.
_LEAST_INK = 5.0

_Sums: TypeAlias = list[float]
"""Over a group's pixels, weighted: 1, x, y, x² + y², the direction's u and v, and xv - yu."""


def join_groups(flow: Flow, groups: Groups) -> tuple[Arcs, NDArray[np.bool_]]:
    """Return a first guess at each segment's circle, and a row for each that marks its pixels."""
    sums = dict(enumerate(_sums(flow, groups)))
    fits = [_explained(*own) for own in sums.values()]
    owners = list(sums)
    # Aligned groups first, from the firmest contact to the weakest, and then the scraps left over.
    for last in (False, True):
        for one, other in groups.neighbours:
            kept, gone = owners[one], owners[other]
            if kept == gone or (last and min(sums[kept][0], sums[gone][0]) >= _LEAST_INK):
                continue
            both = list(map(add, sums[kept], sums[gone]))
            fit = _explained(*both)
            if last or fits[kept] + fits[gone] - fit < _DEAREST_JOIN:
                sums[kept], fits[kept] = both, fit
                del sums[gone]
                owners = [kept if owner == gone else owner for owner in owners]

    middles, headings, curvatures = np.array([_circle(*own) for own in sums.values()]).T[..., None]
    unknown = np.zeros((len(sums), 1))
    owned = np.array(owners)[groups.members] == np.array(list(sums))[:, None]
    return Arcs(middles, headings, curvatures.real, unknown, unknown), owned


def _sums(flow: Flow, groups: Groups) -> list[_Sums]:
    x, y = flow.places.real, flow.places.imag
    coherence = np.abs(groups.directions) + 1e-9
    u, v = groups.directions.real / coherence, groups.directions.imag / coherence
    terms = np.array([np.ones(len(x)), x, y, x * x + y * y, u, v, x * v - y * u])
    terms *= flow.weights * coherence + 1e-6
    rows: list[_Sums] = ((groups.members == np.arange(groups.count)[:, None]) @ terms.T).tolist()
    return rows


def _explained(n: float, x: float, y: float, r2: float, u: float, v: float, cross: float) -> float:
    """Return how much of the directions' sum of squares the best circle accounts for."""
    turning = cross - (x * v - y * u) / n
    return (u * u + v * v) / n + turning * turning / (r2 - (x * x + y * y) / n + n)


def _circle(
    n: float, x: float, y: float, r2: float, u: float, v: float, cross: float
) -> tuple[complex, complex, float]:
    """Return the best circle's place and heading nearest the centre of mass, and its curvature."""
    centre, drift = complex(x, y) / n, complex(u, v) / n or 1e-9
    variance = max(r2 / n - abs(centre) ** 2, 0)
    turning = (cross / n - (drift * centre.conjugate()).imag) / (variance + 1)
    speed = math.sqrt(variance * turning**2 + abs(drift) ** 2)
    heading = drift / abs(drift)
    return (
        centre - 1j * heading * variance * turning / (speed + abs(drift)),
        heading,
        turning / speed,
    )
