"""The four stages of finding strokes, as RGB pictures."""

import cv2
import numpy as np
from numpy.typing import NDArray

from inkdigit_engine.page import Pixels
from inkdigit_engine.strokes import Strokes
from inkdigit_engine.strokes.flow import Vectors

_FAINT = 0.22
_LEAST_SHOWN_EDGE = 0.25
_GOLDEN_TURN = 0.381966
_POINTS_AN_ARC = 24
# OpenCV takes places to a fraction of a pixel as whole numbers with this many binary places.
_SHIFT = 4
_WHITE = (255, 255, 255)


def stage_pictures(strokes: Strokes, zoom: int = 12) -> dict[str, Pixels]:
    """Return `image`, `directions`, `groups` and `segments`, each `zoom` times the tile's size."""
    image = _enlarged(np.dstack([strokes.tile] * 3), zoom)
    faint = (image * _FAINT).astype(np.uint8)
    return {
        "image": image,
        "directions": _directions(strokes, faint.copy(), zoom),
        "groups": _groups(strokes, zoom),
        "segments": _segments(strokes, faint, zoom),
    }


def _directions(strokes: Strokes, canvas: Pixels, zoom: int) -> Pixels:
    """Draw the turned gradient, coloured by its angle."""
    strengths = np.abs(strokes.flow.edges)
    rows, columns = (strengths >= _LEAST_SHOWN_EDGE * strengths.max()).nonzero()
    angles = np.angle(strokes.flow.edges[rows, columns]).astype(float)
    colours = _colours(angles / (2 * np.pi)).tolist()
    for place, way, colour in zip(columns + 1j * rows, np.exp(1j * angles), colours, strict=True):
        _dart(canvas, place, 0.55 * way, colour, zoom)
    return canvas


def _groups(strokes: Strokes, zoom: int) -> Pixels:
    """Draw each group in a colour of its own, with the laminar flow on top."""
    flow, groups = strokes.flow, strokes.groups
    tile = np.zeros((*flow.inked.shape, 3), np.uint8)
    tile[flow.inked] = _colours(groups.members * _GOLDEN_TURN)
    canvas = _enlarged(tile, zoom)
    for place, way in zip(flow.places, np.exp(1j * np.angle(groups.directions)), strict=True):
        _dart(canvas, place, 0.36 * way, (0, 0, 0), zoom)
    return canvas


def _segments(strokes: Strokes, canvas: Pixels, zoom: int) -> Pixels:
    """Draw each segment at its width, under its centre line and the way that it runs."""
    arcs = strokes.arcs
    paths, headings = arcs.follow(arcs.lengths * np.linspace(-0.5, 0.5, _POINTS_AN_ARC))
    lines = [_on_canvas(path, zoom) for path in paths]
    colours = _colours(np.arange(len(lines)) * _GOLDEN_TURN).tolist()
    for line, colour, width in zip(lines, colours, arcs.widths[:, 0], strict=True):
        layer = canvas.copy()
        cv2.polylines(
            layer, [line], False, colour, max(1, round(width * zoom)), cv2.LINE_AA, _SHIFT
        )
        cv2.addWeighted(layer, 0.6, canvas, 0.4, 0, canvas)
    cv2.polylines(canvas, lines, False, _WHITE, max(1, zoom // 6), cv2.LINE_AA, _SHIFT)
    for place, way in zip(paths[:, -1], headings[:, -1], strict=True):
        _dart(canvas, place - 0.6 * way, 0.9 * way, _WHITE, zoom)
    return canvas


def _dart(
    canvas: Pixels, place: complex, reach: complex, colour: tuple[int, ...], zoom: int
) -> None:
    corners = place + reach * np.array([1, -1 + 0.45j, -1 - 0.45j])
    cv2.fillConvexPoly(canvas, _on_canvas(corners, zoom), colour, cv2.LINE_AA, _SHIFT)


def _on_canvas(places: Vectors, zoom: int) -> NDArray[np.int32]:
    points = (np.stack([places.real, places.imag], axis=1) + 0.5) * zoom - 0.5
    return np.asarray(np.rint(points * 2**_SHIFT), np.int32)


def _colours(hues: NDArray[np.floating]) -> Pixels:
    """Return a bright colour for each share of the colour wheel."""
    hsv = np.full((1, len(hues), 3), (0, 170, 255), np.uint8)
    hsv[0, :, 0] = hues % 1 * 255
    return np.asarray(cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB_FULL)[0], np.uint8)


def _enlarged(pixels: Pixels, zoom: int) -> Pixels:
    return pixels.repeat(zoom, axis=0).repeat(zoom, axis=1)
