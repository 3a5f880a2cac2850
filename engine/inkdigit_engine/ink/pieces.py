"""Decides which marks are the writing, and which are specks or the surroundings."""

import math

import cv2
from cv2.typing import MatLike
from msgspec import Struct

from inkdigit_engine.ink.clutter import clutter_among, is_surround
from inkdigit_engine.ink.masks import Rect, above, minus
from inkdigit_engine.ink.measures import Piece, measure
from inkdigit_engine.ink.paper import Marks, stands_out
from inkdigit_engine.page import Pixels

# The share of the pen's full strength at which a stroke ends.
_STROKE_EDGE = 0.2
# Below this size a frame can't be told from a round stroke, and is left to the network.
LEAST_FRAME = 24


class Writing(Struct, frozen=True, gc=False):
    pixels: Pixels
    rect: Rect
    boxy: bool
    """Whether its outline could be a printed box."""
    ringed: bool
    """Whether it could be a ring around something."""
    whole: bool
    """Whether it was the only mark."""


def find_writing(marks: Marks) -> Writing | None:
    """Return the main mark with all that belongs to it, or None if no mark stands out."""
    strength = marks.strength
    if not stands_out(marks.peak, marks.noise):
        return None
    mask = _strokes(marks, marks.peak)
    left, top, width, height = cv2.boundingRect(mask)
    rect = left, top, width, height
    rows, columns = strength.shape
    inside = left > 0 and top > 0 and left + width < columns and top + height < rows
    prominent = (inside or not marks.noise) and 4 * max(width, height) > max(rows, columns)
    # Most images are one mark, and most small ones need no outline either.
    if prominent and min(width, height) < LEAST_FRAME and cv2.connectedComponents(mask)[0] == 2:
        return _writing(strength, marks.noise, rect, None, whole=True)
    outlines = _outlines(mask)
    if prominent and len(outlines) == 1:
        return _writing(strength, marks.noise, rect, outlines[0], whole=True)

    pieces = measure(strength, outlines)
    main = max(pieces, key=lambda piece: piece.weight)
    if main.marginal or main.peak < 0.7 * marks.peak or 12 * main.size < max(strength.shape):
        # A table edge or a speck that is darker than the pen has set the threshold too high.
        faint = measure(strength, _outlines(_strokes(marks, 0.3 * marks.peak)))
        pen = max(faint, key=lambda piece: piece.weight).peak
        if stands_out(pen, marks.noise) and pen < 0.8 * marks.peak:
            pieces = measure(strength, _outlines(_strokes(marks, pen)))
            main = max(pieces, key=lambda piece: piece.weight)

    if main.marginal and is_surround(main.outline, strength.shape):
        return None
    pieces = [piece for piece in pieces if piece is main or piece.peak > 1.5 * marks.noise]
    clutter = clutter_among(pieces, strength) if len(pieces) > 1 else []
    pieces = [piece for piece in pieces if not any(piece is thing for thing in clutter)] or pieces
    main = max(pieces, key=lambda piece: piece.weight)
    rect, dropped = _gathered(main, pieces)
    intruders = [piece.outline for piece in clutter]
    intruders += [piece.outline for piece in dropped if piece.marginal and not main.marginal]
    if intruders:
        # An L of table edge has a rectangle that covers the writing, so clear it by its outline.
        strength = strength.copy()
        for thickness in (cv2.FILLED, 3):
            cv2.drawContours(strength, intruders, -1, (0,), thickness)
    return _writing(strength, marks.noise, rect, main.outline, whole=False)


def _strokes(marks: Marks, pen: float) -> Pixels:
    return above(marks.strength, max(marks.noise, _STROKE_EDGE * pen))


def _outlines(mask: Pixels) -> list[MatLike]:
    return list(cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0])


def _gathered(main: Piece, pieces: list[Piece]) -> tuple[Rect, list[Piece]]:
    """Return the rectangle around `main` and its companions, and the pieces left out."""
    left, top, right, bottom = main.left, main.top, main.right, main.bottom
    rest = [piece for piece in pieces if piece is not main]
    while True:
        size = max(right - left, bottom - top)
        joining = [
            piece
            for piece in rest
            if _belongs(
                piece,
                main,
                size,
                gap=max(
                    piece.left - right, left - piece.right, piece.top - bottom, top - piece.bottom
                ),
            )
        ]
        if not joining:
            return (left, top, right - left, bottom - top), rest
        for piece in joining:
            left, top = min(left, piece.left), min(top, piece.top)
            right, bottom = max(right, piece.right), max(bottom, piece.bottom)
        joined = set(map(id, joining))
        rest = [piece for piece in rest if id(piece) not in joined]


def _belongs(piece: Piece, main: Piece, size: int, gap: int) -> bool:
    height = piece.bottom - piece.top
    if piece.marginal and not main.marginal:
        # The bar of a 5 in a tight crop lies just above its body. A neighbour's edge lies beside.
        return (
            gap <= 0.2 * size
            and height <= 0.4 * size
            and piece.size <= 1.1 * size
            and main.left - 0.25 * size < piece.left < main.right
            and 0.4 * main.peak < piece.peak < 1.5 * main.peak
            and (main.at_edge or piece.bottom <= (main.top + main.bottom) / 2)
        )
    tall = height >= 0.45 * (main.bottom - main.top)
    if tall and piece.size >= 0.25 * main.size and piece.peak >= 0.5 * main.peak:
        # Another character, however far: hiding it would turn a whole number into a sure digit.
        return True
    # A line that comes in from the frame is not the pen's, but a 5's long bar may run out of it.
    flag = main.left - 0.25 * size < piece.left < main.right and piece.top < main.top
    longest = 2 * size if flag else size
    from_outside = piece.at_edge and not main.at_edge and piece.size > longest
    if piece.peak < 0.33 * main.peak or from_outside:
        return False
    if piece.is_trace_beside(main) and piece.size > 0.8 * main.size:
        return False
    # The smaller a piece, the nearer it must be to count as part of a stroke.
    return gap <= min(0.4 * size, 1.2 * piece.size + 0.03 * size)


def _writing(
    strength: Pixels, noise: float, rect: Rect, outline: MatLike | None, whole: bool
) -> Writing:
    left, top, width, height = rect
    pixels = strength[top : top + height, left : left + width]
    if noise > 4:
        pixels = minus(pixels, int(0.6 * noise))
    if outline is None or min(width, height) < LEAST_FRAME:
        return Writing(pixels, rect, False, False, whole)
    closed = (area := cv2.contourArea(outline)) > 0.6 * width * height
    # A 0 or an 8 fills about 0.79 of the tightest rectangle around it, as an ellipse does.
    boxy = closed and area > 0.84 * math.prod(cv2.minAreaRect(outline)[1])
    ringed = (closed or not whole) and _could_be_ringed(pixels, outline)
    return Writing(pixels, rect, boxy, ringed, whole)


def _could_be_ringed(pixels: Pixels, outline: MatLike) -> bool:
    height, width = pixels.shape
    if not 0.72 * height < width < 1.8 * height:
        return False
    middle = pixels[height // 3 : -height // 3, width // 3 : -width // 3]
    return cv2.countNonZero(middle) > 0 and (
        cv2.contourArea(cv2.convexHull(outline)) > 0.68 * width * height
    )
