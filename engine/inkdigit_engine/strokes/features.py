"""Strokes as a tile of 4x4 maps, each of where in the character one kind of stroke lies.

The top two rows hold the edges that run in each of eight directions, the third the segments that
lie along each of four axes, and the last the arcs that curve towards each of four sides.
"""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from inkdigit_engine.page import Pixels
from inkdigit_engine.strokes import Strokes
from inkdigit_engine.strokes.refining import ROUND_END

_MAPS_ACROSS = 4
_EIGHT_WAYS = np.exp(-2j * np.pi * np.arange(8) / 8).astype(np.complex64)[:, None]
_FOUR_WAYS = _EIGHT_WAYS[::2]
_SAMPLES = 10
_LEAST_EDGE = 0.8
_TIGHTEST_BEND = 0.25
# In standard deviations of the ink: how far the maps reach, and how far one sample is spread.
_REACH = 1.5
_SPREAD = 0.45
# The worth of each row beside the edges. A factor of two in either barely moves accuracy.
_AXIS_WORTH = 0.5
_BEND_WORTH = 0.2
_BRIGHTNESS = 200


def feature_tile(strokes: Strokes, width: int, height: int) -> Pixels:
    across, down = width // _MAPS_ACROSS, height // _MAPS_ACROSS
    # The square root evens out the variance of strong and faint features.
    maps = np.sqrt(_maps(strokes, across, down)).reshape(_MAPS_ACROSS, _MAPS_ACROSS, down, across)
    mosaic = maps.swapaxes(1, 2).reshape(_MAPS_ACROSS * down, _MAPS_ACROSS * across)
    tile = np.zeros((height, width), np.uint8)
    tile[: len(mosaic), : mosaic.shape[1]] = cv2.convertScaleAbs(mosaic, alpha=_BRIGHTNESS)
    return tile


def _maps(strokes: Strokes, across: int, down: int) -> NDArray[np.float32]:
    rows, columns = (np.abs(strokes.flow.edges) > _LEAST_EDGE).nonzero()
    places, headings, lengths = strokes.arcs.sample(_SAMPLES, ROUND_END)
    curvatures = strokes.arcs.curvatures.repeat(_SAMPLES)
    edge, arc = slice(len(rows)), slice(len(rows), None)
    samples = np.empty((2, len(rows) + len(places)), np.complex64)
    samples[0, edge], samples[1, edge] = columns + 1j * rows, strokes.flow.edges[rows, columns]
    samples[0, arc], samples[1, arc] = places, headings

    centre, straight, mirrored = _upright(strokes.tile)
    samples[0] -= centre
    spots, directions = straight * samples + mirrored * samples.conj()
    sizes = np.abs(directions)
    directions /= sizes
    inwards = 1j * directions[arc] * np.sign(curvatures)
    bends = np.minimum(np.abs(curvatures), _TIGHTEST_BEND) * lengths

    by_edge = _votes(directions[edge], _EIGHT_WAYS, sharpness=8) * sizes[edge]
    by_axis = _votes(np.square(directions[arc]), _FOUR_WAYS, sharpness=1.5) * (sizes[arc] * lengths)
    by_bend = _votes(inwards, _FOUR_WAYS, sharpness=2) * bends
    by_arc = np.concatenate([by_axis, by_bend], dtype=np.float32)
    in_row, in_column = _nearness(spots.imag, down), _nearness(spots.real, across).T
    of_edges = (by_edge[:, None] * in_row[:, edge]) @ in_column[edge]
    of_arcs = (by_arc[:, None] * in_row[:, arc]) @ in_column[arc]

    # Shares of the whole are the same for any amount of ink. Bends are not shares, or the faint
    # wobble of a 1 would count for as much as the bowl of a 6.
    of_edges *= across * down / (of_edges.sum() + 1e-9)
    of_arcs[:4] *= _AXIS_WORTH * across * down / (of_arcs[:4].sum() + 1e-9)
    of_arcs[4:] *= _BEND_WORTH
    return np.concatenate([of_edges, of_arcs])


def _upright(tile: Pixels) -> tuple[complex, complex, complex]:
    """Return the ink's centre, and the `a` and `b` for which `az + bz*` undoes slant and size."""
    moments = cv2.moments(tile)
    ink = moments["m00"]
    # A pixel's own variance keeps a dot or a hairline from having no size.
    xx, yy = moments["mu20"] / ink + 1 / 12, moments["mu02"] / ink + 1 / 12
    slant, tall = moments["mu11"] / ink / yy, math.sqrt(yy)
    # Halfway to the usual proportions, so that a 1 stays narrower than a 0.
    wide = math.sqrt(math.sqrt(xx - slant * slant * yy) * 0.7 * tall)
    right, downward = 1 / wide, complex(-slant / wide, 1 / tall)
    centre = complex(moments["m10"], moments["m01"]) / ink
    return centre, (right - 1j * downward) / 2, (right + 1j * downward) / 2


def _votes(
    directions: NDArray[np.complexfloating], ways: NDArray[np.complex64], sharpness: float
) -> NDArray[np.floating]:
    votes: NDArray[np.floating] = np.exp(sharpness * ((ways * directions).real - 1))
    return votes


def _nearness(positions: NDArray[np.float32], cells: int) -> NDArray[np.float32]:
    centres = np.arange(1 - cells, cells, 2, dtype=np.float32) * (_REACH / max(cells - 1, 1))
    nearness: NDArray[np.float32] = np.exp(
        np.square(positions - centres[:, None]) * (-0.5 / _SPREAD**2)
    )
    return nearness
