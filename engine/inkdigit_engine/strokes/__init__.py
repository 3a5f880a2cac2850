"""Finds the lines and arcs that a character was written with, from the gradient of its ink."""

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from inkdigit_engine.page import Pixels
from inkdigit_engine.strokes.arcs import Arcs
from inkdigit_engine.strokes.flow import Flow, find_flow
from inkdigit_engine.strokes.groups import Groups, find_groups
from inkdigit_engine.strokes.joining import join_groups
from inkdigit_engine.strokes.refining import refine
from inkdigit_engine.strokes.segment import Segment, to_segments

__all__ = ["Segment", "Strokes", "find_strokes"]

# Finding strokes takes memory for each pixel of ink and each group, which in noise is quadratic.
_MAX_SIDE = 64


class Strokes(Struct, frozen=True):
    """What each stage made of a tile."""

    tile: Pixels
    flow: Flow
    groups: Groups
    arcs: Arcs

    def segments(self) -> tuple[Segment, ...]:
        return to_segments(self.arcs)

    def redrawn(self) -> NDArray[np.bool_]:
        """Return the pixels that a round pen would ink along the segments."""
        rows, columns = np.indices(self.tile.shape)
        gaps = self.arcs.gaps(*self.arcs.locate((columns + 1j * rows).ravel()))
        inked: NDArray[np.bool_] = gaps.min(axis=0).reshape(self.tile.shape) <= 0
        return inked


def find_strokes(tile: Pixels) -> Strokes | None:
    """Return the strokes of a light-on-black tile of about 28x28, or None if it is all black."""
    if tile.ndim != 2 or max(tile.shape) > _MAX_SIDE:
        raise ValueError(
            f"Strokes are found in a grey tile of at most {_MAX_SIDE} pixels a side, not one of "
            f"shape {tile.shape}. Make one with inkdigit_engine.preprocessing.ink.ink_tile."
        )
    flow = find_flow(tile)
    if not len(flow.places):
        return None
    groups = find_groups(flow)
    return Strokes(tile, flow, groups, refine(*join_groups(flow, groups), flow))
