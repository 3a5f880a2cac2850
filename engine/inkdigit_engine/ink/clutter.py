"""Marks that are not writing, however dark or large."""

import statistics

import cv2
import numpy as np
from cv2.typing import MatLike
from msgspec import Struct

from inkdigit_engine.ink.masks import above
from inkdigit_engine.ink.measures import Piece, within
from inkdigit_engine.ink.paper import TILE
from inkdigit_engine.page import Pixels


class _Body(Struct, frozen=True, gc=False):
    piece: Piece
    thickness: float
    solidity: float
    """The share of its convex hull that is ink."""


def clutter_among(pieces: list[Piece], strength: Pixels) -> list[Piece]:
    """Return the solid things and the dashed line that lie beside a written stroke."""
    # In a tile, what is solid is a fat digit, or a small loop that has filled in.
    heavy = (
        sorted(pieces, key=lambda piece: -piece.weight)[:4] if max(strength.shape) > TILE else []
    )
    bodies = [_body(piece, strength) for piece in heavy if piece.size >= 8]
    things = [
        body.piece for body in bodies if any(_is_thing_beside(body, other) for other in bodies)
    ]
    return things + _dashes(pieces, max(pieces, key=lambda piece: piece.bottom - piece.top))


def is_surround(outline: MatLike, shape: tuple[int, ...]) -> bool:
    """Return whether this is the tip of a shadow, a strip of table or the walls of a cell."""
    starts = outline[:, 0]
    ends = np.roll(starts, 1, axis=0)
    lengths = np.abs(ends - starts).max(axis=1)
    on_frame = (starts == 0) | (starts == np.array(shape[::-1]) - 1)
    along = lengths[(on_frame & (starts == ends)).any(axis=1)].sum()
    # A tightly cropped 0 lies along the frame too, but stops short of the corners.
    all_round = bool(on_frame.any(axis=0).all()) and not on_frame.all(axis=1).any()
    return bool(along > 0.25 * lengths.sum()) and not all_round and max(shape) < 2 * min(shape)


def _is_thing_beside(body: _Body, stroke: _Body) -> bool:
    """A pen, a thumb or a punched hole is solid, and far thicker or longer than writing."""
    thing, writing = body.piece, stroke.piece
    if body.solidity < 0.75 or writing.marginal or thing.size > 8 * writing.size:
        return False
    if writing.peak < 0.3 * thing.peak or _gap(thing, writing) < 0.1 * writing.size:
        return False
    # The trace of a rule and the grain of a table are fine too, but faint, and wider than a digit.
    if 2 * (writing.bottom - writing.top) < writing.size and writing.peak < 0.6 * thing.peak:
        return False
    curved = stroke.solidity < 0.6
    if curved and thing.size > 2.2 * writing.size:
        return True
    if curved and thing.at_edge and not writing.at_edge:
        return body.thickness > 1.3 * stroke.thickness
    return body.thickness > 2 * stroke.thickness and (curved or writing.size > 8 * stroke.thickness)


def _gap(one: Piece, other: Piece) -> float:
    """Return about the least distance between two pieces."""
    corners = other.outline[:: len(other.outline) // 8 + 1, 0].tolist()
    return -max(cv2.pointPolygonTest(one.outline, corner, True) for corner in corners)


def _body(piece: Piece, strength: Pixels) -> _Body:
    ink = above(within(strength, piece.outline), 0.35 * piece.peak)
    edges = cv2.findContours(ink, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    area, length = cv2.countNonZero(ink), sum(cv2.arcLength(edge, True) for edge in edges)
    hull = cv2.convexHull(piece.outline)
    enclosed = cv2.contourArea(hull) + cv2.arcLength(hull, True) / 2
    return _Body(piece, 2 * area / (length + 4), area / enclosed)


def _dashes(pieces: list[Piece], tallest: Piece) -> list[Piece]:
    height = tallest.bottom - tallest.top
    flat = [piece for piece in pieces if piece.bottom - piece.top <= 0.15 * height]
    if len(flat) < 5:
        return []
    level = statistics.median(piece.top for piece in flat)
    row = [piece for piece in flat if abs(piece.top - level) <= 0.12 * height]
    if len(row) < 5:
        return []
    span = max(piece.right for piece in row) - min(piece.left for piece in row)
    return row if span > 1.5 * height else []
