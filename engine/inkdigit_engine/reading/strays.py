"""Tells the pen's strokes that are no characters: rings, underlines and crossings-out."""

import cv2
import numpy as np
from cv2.typing import MatLike

from inkdigit_engine.ink.rings import open_sectors
from inkdigit_engine.reading.marks import LEAST_HEIGHT, Mark, joined


def without_rings(marks: list[Mark], labels: MatLike) -> list[Mark]:
    """Leave out each stroke that goes all the way around other writing."""
    hollow = [mark for mark in marks if _is_hollow(mark)]
    if not hollow or len(marks) < 2:
        return marks
    lefts, tops, rights, bottoms = np.array([(m.left, m.top, m.right, m.bottom) for m in marks]).T
    rings = set()
    for ring in hollow:
        inside = (lefts > ring.left) & (rights < ring.right) & (tops > ring.top)
        inside &= (bottoms < ring.bottom) & (bottoms - tops > 0.27 * ring.height)
        held = [marks[at] for at in np.flatnonzero(inside) if marks[at].peak > 0.4 * ring.peak]
        if held and _surrounds(ring, joined(held), labels):
            rings.add(ring)
    return [mark for mark in marks if mark not in rings]


def is_underline(mark: Mark, size: float) -> bool:
    return mark.width > 2.2 * size and mark.height < 0.45 * size


def is_struck_out(strength: MatLike, whole: Mark, size: float) -> bool:
    """Return whether one straight stroke runs through the middle of writing, from end to end."""
    if whole.width < 1.2 * size:
        return False
    inset, reach = round(0.15 * size), round(0.28 * size)
    inner = strength[whole.top : whole.bottom, whole.left + inset : whole.right - inset]
    # With any less, the blur between printed digits passes for a stroke.
    inked = inner > 0.55 * whole.peak
    if not inked.any(axis=0).all():
        return False
    # A printed line goes on.
    start = whole.left - round(size)
    rows = slice(max(0, round(whole.y) - reach), round(whole.y) + reach + 1)
    if start >= 0 and strength[rows, start : whole.left].max(axis=0).min() > 0.4 * whole.peak:
        return False
    thick = cv2.dilate(inked.view(np.uint8), np.ones((3, 1), np.uint8))
    height, width = thick.shape
    lefts, rights = np.mgrid[:height:2, :height:2]
    middling = np.abs(lefts + rights - height) <= 2 * reach
    paths = np.linspace(lefts[middling], rights[middling], width, axis=-1).round().astype(np.intp)
    return bool(thick[paths, np.arange(width)].all(axis=-1).any())


def _is_hollow(mark: Mark) -> bool:
    roomy = min(mark.width, mark.height) > 3 * LEAST_HEIGHT
    return roomy and mark.area < 0.28 * mark.width * mark.height


def _surrounds(ring: Mark, held: Mark, labels: MatLike) -> bool:
    """The bracket of a Burmese 9 holds a curl too, but is open on one side."""
    ys, xs = np.nonzero(labels[ring.top : ring.bottom, ring.left : ring.right] == ring.labels[0])
    return open_sectors(xs + ring.left - held.x + 1j * (ys + ring.top - held.y)) <= 1
