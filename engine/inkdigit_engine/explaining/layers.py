"""A picture of each layer's output, for any graph and within a fixed size."""

import math
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from inkdigit_engine.explaining.drawing import SIDE, fitted, png_of
from inkdigit_engine.explaining.graph import Chain, find_chains, outputs_of
from inkdigit_engine.explanation import Layer
from inkdigit_engine.model_file import ModelSpec, parse_graph
from inkdigit_engine.page import Pixels

Values: TypeAlias = NDArray[np.float32]

MOST_LAYERS = 256
_MOST_MAPS = 64
# Shared among the layers. At a byte a pixel before compression, this keeps any reply under 4 MB.
_MOST_MAPS_IN_ALL = 1280
_MAP_SIDE = 46
_MOST_UNITS = 2048
_GAP = 2

# Indices 0 to 2 * _ZERO run from blue through black to yellow. The next is for the gaps.
_ZERO = 31
_GROUND = 2 * _ZERO + 1
_RAMP = np.array([(140, 220, 255), (20, 100, 220), (0, 0, 0), (220, 90, 10), (255, 240, 150)])
_PALETTE = np.array(
    [[*np.interp(np.linspace(0, 4, _GROUND), range(5), part), 96] for part in _RAMP.T], np.uint8
).T


def layer_pictures(
    content: bytes, spec: ModelSpec, tensor: Values
) -> tuple[tuple[Layer, ...], int]:
    """Return the layers, evenly thinned to `MOST_LAYERS`, and how many that left out."""
    model = parse_graph(content)
    found = find_chains(model.graph)
    places = np.linspace(0, len(found) - 1, min(len(found), MOST_LAYERS)).round().astype(int)
    chains = [found[place] for place in places]
    most_maps = min(_MOST_MAPS, _MOST_MAPS_IN_ALL // max(1, len(chains)))
    layers = tuple(
        _layer(chain, output, spec, most_maps)
        for chain, output in zip(chains, outputs_of(model, chains, tensor), strict=True)
        if isinstance(output, np.ndarray) and output.dtype.kind in "biuf"
    )
    return layers, len(found) - len(layers)


def _layer(chain: Chain, output: NDArray[np.generic], spec: ModelSpec, most_maps: int) -> Layer:
    if not output.size:
        return Layer(chain.name, tuple(chain.operations), output.shape)
    values = np.nan_to_num(output.astype(np.float32), copy=False, posinf=0, neginf=0)
    if values.squeeze().ndim < 2:
        indices, note = _units(values.ravel())
        note += _as_scores(values, chain, spec)
    else:
        indices, note = _maps(_as_maps(values, chain, spec), most_maps)
    least, most = values.min(), values.max()
    note += f" From {least:.3g} to {most:.3g}." if least < most else f" Exactly {most:.3g}."
    if not np.isfinite(output).all():
        note += " Some are infinite or not numbers, and are drawn as zero."
    return Layer(chain.name, tuple(chain.operations), output.shape, note, png_of(indices, _PALETTE))


def _units(values: Values) -> tuple[Pixels, str]:
    count = len(values)
    note = f"{count:,} values." if count > 1 else "One value."
    if count > _MOST_UNITS:
        note = f"The first {_MOST_UNITS:,} of {note}"
    shown = _indices(values[:_MOST_UNITS], np.abs(values).max())
    # A large square number of units is most likely a flattened image.
    root = math.isqrt(len(shown))
    across = root if root > 16 and root**2 == count else max(16, round(math.sqrt(3 * len(shown))))
    side = SIDE // across - 1
    return _grid(np.tile(shown[:, None, None], (1, side, side)), across, gap=1), note


def _as_scores(values: Values, chain: Chain, spec: ModelSpec) -> str:
    """Say what a layer that looks like a network's last would answer: a cascade has several."""
    answers = [*spec.labels, *['"none of the labels"'] * spec.output.rejects]
    if values.shape != (1, len(answers)) or "Relu" in chain.operations:
        return ""
    return f" Read as scores, they favour {answers[values.argmax()]}."


def _as_maps(values: Values, chain: Chain, spec: ModelSpec) -> Values:
    """Return (channels, rows, columns)."""
    if values.ndim == 4 and not chain.channels_first:
        _, first, second, third = values.shape
        height, width = spec.input.height, spec.input.width
        # Channels are last if only the first two axes have the input's proportions.
        if first * width == second * height and second * width != third * height:
            values = np.moveaxis(values, 3, 1)
    values = values.squeeze()
    return values.reshape(-1, *values.shape[-2:])


def _maps(maps: Values, most: int) -> tuple[Pixels, str]:
    count, rows, columns = maps.shape
    note = f"{count:,} {'maps' if count > 1 else 'map'} of {columns} × {rows}."
    if count > most:
        note = f"The {most} most varied of {note}"
    if silent := np.count_nonzero(~maps.any(axis=(1, 2))):
        note += f" {silent:,} {'are' if silent > 1 else 'is'} all zero."
    shown = maps[np.sort(np.argsort(-maps.std(axis=(1, 2)), kind="stable")[:most])]
    # One outlier must not turn the rest black.
    full = np.percentile(np.abs(shown[shown != 0]), 99) if shown.any() else 0
    # A few maps share the room that many would have had.
    side = min(SIDE, int(_MAP_SIDE * math.sqrt(min(most / len(shown), 9))))
    cells = np.array([_cell(_indices(each, full), side) for each in shown])
    return _grid(cells, max(1, SIDE // (cells.shape[2] + _GAP)), _GAP), note


def _cell(indices: Pixels, side: int) -> Pixels:
    rows, columns = indices.shape
    if max(rows, columns) > 4 * min(rows, columns):
        # A sequence of features has no proportions to keep, and would be a sliver.
        return cv2.resize(indices, (side, side), interpolation=cv2.INTER_AREA)
    return fitted(indices, side)


def _indices(values: Values, full: float) -> Pixels:
    indices: Pixels = np.rint(_ZERO * (1 + np.clip(values / (full or 1), -1, 1))).astype(np.uint8)
    return indices


def _grid(cells: Pixels, across: int, gap: int) -> Pixels:
    across = min(across, len(cells))
    padded = np.pad(cells, ((0, -len(cells) % across), (0, gap), (0, gap)), constant_values=_GROUND)
    _, rows, columns = padded.shape
    grid = padded.reshape(-1, across, rows, columns).swapaxes(1, 2).reshape(-1, across * columns)
    return np.pad(grid, ((gap, 0), (gap, 0)), constant_values=_GROUND)
