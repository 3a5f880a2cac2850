"""The separate marks on a page, measured."""

import cv2
from cv2.typing import MatLike
from msgspec import Struct

from inkdigit_engine.page import Pixels

# Keeps the work bounded on gravel or static; a dry pen makes a few dozen pieces.
_MOST_PIECES = 96


class Piece(Struct, frozen=True, gc=False):
    outline: MatLike
    left: int
    top: int
    right: int
    bottom: int
    peak: float
    weight: float
    at_edge: bool
    marginal: bool
    """Whether it comes in from the frame's edge and stays near it."""

    @property
    def size(self) -> int:
        return max(self.right - self.left, self.bottom - self.top)

    def is_trace_beside(self, other: "Piece") -> bool:
        """Return whether this looks like what is left of a printed line: straight, and fainter."""
        breadth = min(self.right - self.left, self.bottom - self.top)
        return 5 * breadth < self.size and self.peak < 0.5 * other.peak


def measure(strength: Pixels, outlines: list[MatLike]) -> list[Piece]:
    if len(outlines) > _MOST_PIECES:
        outlines = sorted(outlines, key=lambda outline: -cv2.arcLength(outline, True))
    return [_piece(strength, outline) for outline in outlines[:_MOST_PIECES]]


def within(strength: Pixels, outline: MatLike) -> Pixels:
    """Return the outline's rectangle, with whatever lies outside the outline cleared."""
    left, top, width, height = cv2.boundingRect(outline)
    window = strength[top : top + height, left : left + width]
    mask = cv2.drawContours(window * 0, [outline], -1, (255,), cv2.FILLED, offset=(-left, -top))
    return cv2.bitwise_and(window, mask)


def _piece(strength: Pixels, outline: MatLike) -> Piece:
    rows, columns = strength.shape
    left, top, width, height = cv2.boundingRect(outline)
    right, bottom = left + width, top + height
    at_edge = left == 0 or top == 0 or right == columns or bottom == rows
    own = within(strength, outline) if at_edge else strength[top:bottom, left:right]
    marginal = False
    if at_edge:
        middle = own[
            max(0, rows // 4 - top) : max(0, rows - rows // 4 - top),
            max(0, columns // 4 - left) : max(0, columns - columns // 4 - left),
        ]
        marginal = not middle.any()
    peak = cv2.minMaxLoc(own)[1]
    # Length counts and thickness doesn't: a blot or a thumb must not outweigh a fine pen.
    weight = (cv2.arcLength(outline, True) + 2) * peak
    if marginal:
        weight *= 0.03
    elif at_edge:
        weight *= 0.5
    return Piece(outline, left, top, right, bottom, peak, weight, at_edge, marginal)
