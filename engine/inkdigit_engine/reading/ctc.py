"""From a line model's frames to the likeliest texts: a prefix beam search."""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

from msgspec import Struct

_Beam: TypeAlias = dict[str, tuple[float, float, tuple[int, ...]]]
"""For each text so far: the chance that it ends in a blank, that it doesn't, and its frames."""

_FLOOR = 2e-3
_UNSEEN = (0.0, 0.0, ())


class Guess(Struct, frozen=True, gc=False):
    text: str
    frames: tuple[int, ...]
    """Where each character was emitted."""
    probability: float
    """Summed over all the alignments that the search kept."""


def likeliest(
    frames: Iterable[Sequence[float]], labels: Sequence[str], thorough: bool = False
) -> list[Guess]:
    """Return the likeliest texts, best first, from each frame's probabilities, the blank last.

    A `thorough` search also keeps unlikely texts, for when the likely ones are not allowed.
    """
    floor, width = (1e-6, 48) if thorough else (_FLOOR, 5)
    beam: _Beam = {"": (1.0, 0.0, ())}
    top = pause = 1.0
    paused = False
    for time, chances in enumerate(frames):
        blank = chances[-1]
        if blank > 1 - floor:
            pause, paused = pause * blank, True
            continue
        choices = [pair for pair in zip(labels, chances, strict=False) if pair[1] > floor]
        after = {
            text: ((shut + open_) * blank, 0.0, at) for text, (shut, open_, at) in beam.items()
        }
        least = floor * top
        for text, (shut, open_, at) in beam.items():
            total, last = shut + open_, "" if paused else text[-1:]
            for label, chance in choices:
                gain = total * chance
                if label == last:
                    known, gain = after[text], shut * chance
                    after[text] = known[0], known[1] + open_ * chance, known[2]
                if gain > least:
                    known = after.get(text + label, _UNSEEN)
                    place = (*at, time) if gain > known[0] + known[1] else known[2]
                    after[text + label] = known[0], known[1] + gain, place
        ranked = sorted(after.items(), key=_total, reverse=True)[:width]
        top, paused = _total(ranked[0]), False
        while _total(ranked[-1]) < floor * top:
            ranked.pop()
        beam = dict(ranked)
    return [Guess(text, at, (shut + open_) * pause) for text, (shut, open_, at) in beam.items()]


def _total(entry: tuple[str, tuple[float, float, tuple[int, ...]]]) -> float:
    return entry[1][0] + entry[1][1]
