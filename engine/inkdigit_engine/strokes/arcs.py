"""Arcs of circles as arrays, with a straight line as the arc of no curvature."""

import numpy as np
from msgspec import Struct

from inkdigit_engine.strokes.flow import Reals, Vectors

# Bends a line by a millionth of a pixel over a tile, and spares every formula a branch.
_HAIR = 1e-8


class Arcs(Struct, frozen=True):
    """Columns, with a row for each arc, so that they broadcast against a row of places."""

    middles: Vectors
    headings: Vectors
    curvatures: Reals
    lengths: Reals
    widths: Reals

    def locate(self, places: Vectors) -> tuple[Reals, Reals]:
        """Return how far along each arc's circle each place is, and how far to its right."""
        bend = self._bend()
        spokes = 1 + (1j * bend * self.headings.conj()) * (places - self.middles)
        return np.arctan2(spokes.imag, spokes.real) / bend, (1 - np.abs(spokes)) / bend

    def gaps(self, along: Reals, aside: Reals) -> Reals:
        """Return how far located places are outside the ink of each arc. Inside is negative."""
        beyond = np.maximum(np.abs(along) - self.lengths / 2, 0)
        gaps: Reals = np.sqrt(beyond * beyond + aside * aside) - self.widths / 2
        return gaps

    def follow(self, along: Reals) -> tuple[Vectors, Vectors]:
        """Return the places and headings at distances from the arcs' middles."""
        turning = 1j * self._bend()
        headings = self.headings * np.exp(turning * along)
        return self.middles + (headings - self.headings) / turning, headings

    def sample(self, count: int, overshoot: float = 0) -> tuple[Vectors, Vectors, Reals]:
        """Return the places, headings and lengths of `count` equal parts of every arc, flat.

        `overshoot` extends both ends of an arc by that share of its width.
        """
        steps = (self.lengths + 2 * overshoot * self.widths) / count
        places, headings = self.follow(steps * np.arange(0.5 - count / 2, count / 2))
        return places.ravel(), headings.ravel(), steps.repeat(count)

    def _bend(self) -> Reals:
        return self.curvatures + np.copysign(_HAIR, self.curvatures)
