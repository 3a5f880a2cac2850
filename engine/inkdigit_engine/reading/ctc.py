"""From a line model's frames to the likeliest texts: a prefix beam search."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

_Beam: TypeAlias = dict[str, tuple[float, float, tuple[int, ...]]]
"""For each text so far: the chance that it ends in a blank, that it doesn't, and its frames."""


class Guess(Struct, frozen=True, gc=False):
    text: str
    frames: tuple[int, ...]
    """Where each character was emitted."""
    probability: float
    """Summed over all the alignments that the search kept."""


def likeliest(
    frames: NDArray[np.float64], labels: Sequence[str], thorough: bool = False
) -> list[Guess]:
    """Return the likeliest texts, best first, from each frame's probabilities, the blank last.

    A `thorough` search also keeps unlikely texts, for when the likely ones are not allowed.
    """
    floor, width = (1e-6, 48) if thorough else (5e-4, 6)
    beam: _Beam = {"": (1.0, 0.0, ())}
    top, pause = 1.0, None
    for time, blank in enumerate(frames[:, -1].tolist()):
        if blank > 1 - floor:
            pause = blank * (pause or 1)
            continue
        if pause:
            beam, pause = _after_blank(beam, pause), None
        chances = zip(labels, frames[time].tolist(), strict=False)
        choices = [pair for pair in chances if pair[1] > floor]
        after, least = _after_blank(beam, blank), floor * top
        for text, (shut, open_, at) in beam.items():
            for label, chance in choices:
                gain = (shut + open_) * chance
                if text[-1:] == label:
                    known, gain = after[text], shut * chance
                    after[text] = known[0], known[1] + open_ * chance, known[2]
                if gain > least:
                    known = after.get(text + label, (0.0, 0.0, at))
                    place = (*at, time) if gain > known[0] + known[1] else known[2]
                    after[text + label] = known[0], known[1] + gain, place
        ranked = sorted([(shut + open_, text) for text, (shut, open_, _) in after.items()])
        top = ranked[-1][0]
        beam = {
            text: after[text] for total, text in ranked[: -width - 1 : -1] if total >= floor * top
        }
    return [
        Guess(text, at, total) for text, (total, _, at) in _after_blank(beam, pause or 1).items()
    ]


def _after_blank(beam: _Beam, chance: float) -> _Beam:
    return {text: ((shut + open_) * chance, 0.0, at) for text, (shut, open_, at) in beam.items()}
