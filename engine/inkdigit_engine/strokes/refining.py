"""Moves each arc onto the middle of its ink, and finds its length and width."""

import numpy as np
from numpy.typing import NDArray

from inkdigit_engine.strokes.arcs import Arcs
from inkdigit_engine.strokes.flow import Flow, Reals

ROUND_END = 0.3
"""How far the ink reaches past each end of an arc, in effect, as a share of its width."""

# Resistance to moving, turning and bending. It holds a short, thick arc to its pixels' directions.
_STIFFNESS = np.diag([1e-6, 5, 400])
# In pixels. Sharing the ink where arcs meet keeps a small shift from handing it all to one of them.
_SHARING = 0.3


def refine(guess: Arcs, owned: NDArray[np.bool_], flow: Flow) -> Arcs:
    """Size the arcs by their own pixels, then fit them to the pixels nearest to them."""
    along, aside = guess.locate(flow.places)
    shares = owned * flow.weights
    ink = shares.sum(axis=1, keepdims=True)
    sizes = _sizes(ink, (shares * along * along).sum(axis=1, keepdims=True) / ink)
    arcs = Arcs(guess.middles, guess.headings, guess.curvatures, *sizes)
    gaps = arcs.gaps(along, aside)
    claims = np.exp((gaps.min(axis=0) - gaps) / _SHARING)
    return _refitted(arcs, along, aside, claims * (flow.weights / claims.sum(axis=0)))


def _sizes(ink: Reals, variances: Reals) -> tuple[Reals, Reals]:
    """Return the lengths and widths of bars with this much ink, and this variance along them."""
    # That variance is a twelfth of the length squared, and each pixel is one long itself.
    extents = np.sqrt(12 * variances + 1)
    widths = ink / extents
    return np.maximum(extents - 2 * ROUND_END * widths, 0), widths


def _refitted(arcs: Arcs, along: Reals, aside: Reals, shares: Reals) -> Arcs:
    """Take a Gauss-Newton step: the offset from each arc is fitted as a parabola along it."""
    terms = np.empty((len(along), 4, along.shape[1]))
    terms[:, 0], terms[:, 1], terms[:, 2], terms[:, 3] = 1, along, along * along, aside
    sums = (terms[:, :3] * shares[:, None]) @ terms.transpose(0, 2, 1)
    shift, slope, bow = np.linalg.solve(sums[..., :3] + _STIFFNESS, sums[..., 3:]).swapaxes(0, 1)

    ink = sums[:, 0, :1] + 1e-9
    middle = sums[:, 0, 1:2] / ink
    places, headings = arcs.follow(middle)
    return Arcs(
        places + 1j * headings * (shift + (slope + bow * middle) * middle),
        headings * np.exp(1j * np.arctan(slope + 2 * bow * middle)),
        arcs.curvatures + 2 * bow,
        *_sizes(ink, sums[:, 0, 2:3] / ink - middle * middle),
    )
