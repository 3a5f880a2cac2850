"""A piece of a stroke, as plain data."""

import math
from typing import Literal

import numpy as np
from msgspec import Struct

from inkdigit_engine.strokes.arcs import Arcs

# An arc that strays from its chord by less than this many pixels looks straight.
_LEAST_BULGE = 0.5


class Segment(Struct, frozen=True):
    """A line or an arc of a circle, in the tile's pixels: x to the right and y downwards."""

    start: tuple[float, float]
    middle: tuple[float, float]
    end: tuple[float, float]
    heading: float
    """At the middle, in degrees clockwise from the x axis."""
    curvature: float
    """One over the radius. Positive turns clockwise."""
    length: float
    width: float
    kind: Literal["line", "arc"]


def to_segments(arcs: Arcs) -> tuple[Segment, ...]:
    places, _ = arcs.follow(arcs.lengths * np.array([-0.5, 0, 0.5]))
    numbers = np.hstack([np.angle(arcs.headings), arcs.curvatures, arcs.lengths, arcs.widths])
    return tuple(
        Segment(
            (start.real, start.imag),
            (middle.real, middle.imag),
            (end.real, end.imag),
            math.degrees(heading),
            curvature,
            length,
            width,
            "line" if abs(middle - (start + end) / 2) < _LEAST_BULGE else "arc",
        )
        for (start, middle, end), (heading, curvature, length, width) in zip(
            places.tolist(), numbers.tolist(), strict=True
        )
    )
