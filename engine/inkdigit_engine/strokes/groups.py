"""Neighbouring pixels that are aligned, and the way that each such group should run."""

import cv2
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from inkdigit_engine.strokes.flow import Flow, Reals, Vectors

_SECTORS = 6


class Groups(Struct, frozen=True):
    count: int
    members: NDArray[np.intp]
    """The group of each pixel of the flow, counted from 0."""
    directions: Vectors
    """The flow's directions, with whole groups reversed to make it laminar."""
    neighbours: list[tuple[int, int]]
    """The pairs of groups that touch, from the firmest contact to the weakest."""


def find_groups(flow: Flow) -> Groups:
    members, count = _clustered(flow)
    agreement = _agreement(flow, members, count)
    first, second = agreement.nonzero()
    contacts = zip(agreement[first, second].tolist(), first.tolist(), second.tolist(), strict=True)
    firmest = sorted(contacts, key=lambda contact: -abs(contact[0]))
    signs, pieces = _chained(count, firmest)
    agreement += agreement.T
    while (support := signs * (agreement @ signs)).min() < -1e-9:
        signs[support.argmin()] *= -1
    pieces = pieces[members]
    directions = flow.directions * signs[members]
    # Reversing all of a connected piece is as laminar, so pick the way that hands tend to go:
    # downwards, rightwards, and anticlockwise around a loop.
    offsets = flow.places - flow.places.sum() / len(members)
    habit = (directions * (0.5 - 1j + 0.1j * offsets.conj())).real * flow.weights
    directions *= np.copysign(1, np.bincount(pieces, habit))[pieces]
    return Groups(count, members, directions, [(one, other) for _, one, other in firmest])


def _clustered(flow: Flow) -> tuple[NDArray[np.intp], int]:
    """Return the connected runs of pixels whose directions lie in one sector."""
    sectors = (np.angle(flow.directions) * (_SECTORS / np.pi) + _SECTORS / 2).astype(np.intp)
    # A plane for each sector, stacked with a blank row between, is labelled in a single call.
    height, width = flow.inked.shape
    cells = (
        np.minimum(sectors, _SECTORS - 1) * ((height + 1) * width) + flow.inked.ravel().nonzero()[0]
    )
    planes = np.zeros(_SECTORS * (height + 1) * width, np.uint8)
    planes[cells] = 1
    count, labels = cv2.connectedComponentsWithAlgorithm(
        planes.reshape(-1, width), 8, cv2.CV_32S, cv2.CCL_WU
    )
    return labels.ravel()[cells].astype(np.intp) - 1, count - 1


def _agreement(flow: Flow, members: NDArray[np.intp], count: int) -> Reals:
    """Return how far each two groups run the same way where they touch, above the diagonal."""
    height, width = flow.inked.shape
    index = np.full((height + 1, width + 2), -1)
    index[:-1, 1:-1][flow.inked] = np.arange(len(members))
    cells = (index.ravel() >= 0).nonzero()[0]
    beside = index.ravel()[cells[:, None] + (1, width + 1, width + 2, width + 3)]
    here, side = (beside >= 0).nonzero()
    there = beside[here, side]
    pulls = flow.directions * flow.weights
    products = (pulls[here] * pulls[there].conj()).real
    one, other = members[here], members[there]
    pairs = np.minimum(one, other) * count + np.maximum(one, other)
    sums = np.bincount(pairs, products, count * count).astype(float, copy=False)
    sums[:: count + 1] = 0
    return sums.reshape(count, count)


def _chained(count: int, contacts: list[tuple[float, int, int]]) -> tuple[Reals, NDArray[np.intp]]:
    """Return a sign for each group, and the connected piece that it belongs to.

    Flipping one group at a time stalls where two long runs meet head on, so whole runs are flipped
    first, in the order of their contacts.
    """
    signs = [1.0] * count
    pieces = list(range(count))
    runs = [[group] for group in pieces]
    for agreement, one, other in contacts:
        kept, gone = pieces[one], pieces[other]
        if kept != gone:
            if len(runs[kept]) < len(runs[gone]):
                kept, gone = gone, kept
            flip = -1 if signs[one] * signs[other] * agreement < 0 else 1
            runs[kept] += runs[gone]
            for group in runs[gone]:
                signs[group] *= flip
                pieces[group] = kept
    return np.array(signs), np.array(pieces)
