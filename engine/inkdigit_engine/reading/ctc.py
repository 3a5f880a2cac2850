"""From a line model's frames to the likeliest texts: a prefix beam search."""

from collections import Counter
from collections.abc import Container

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

_BEAM = 8
_NEGLIGIBLE = 1e-4


class Guess(Struct, frozen=True, gc=False):
    labels: tuple[int, ...]
    frames: tuple[int, ...]
    """Where each label was emitted."""
    probability: float
    """Summed over all the alignments that the search kept."""


def likeliest(frames: NDArray[np.float64], counted: Container[int] | None = None) -> list[Guess]:
    """Return the likeliest texts, best first, from (frame, label) probabilities with blank last.

    With `counted`, the search goes deeper, and keeps texts of many counts of those labels.
    """
    blank = frames.shape[1] - 1
    floor = _NEGLIGIBLE if counted is None else _NEGLIGIBLE**1.5
    choices: list[list[tuple[int, float]]] = [[] for _ in frames]
    times, labels = np.nonzero(frames[:, :blank] > floor)
    for time, label, chance in zip(
        times.tolist(), labels.tolist(), frames[times, labels].tolist(), strict=True
    ):
        choices[time].append((label, chance))

    # For each text so far: the probability that it ends in a blank, and that it ends in its label.
    beam: dict[tuple[int, ...], tuple[float, float, tuple[int, ...]]] = {(): (1.0, 0.0, ())}
    for time, rest in enumerate(frames[:, blank].tolist()):
        after = {text: ((shut + open_) * rest, 0.0, at) for text, (shut, open_, at) in beam.items()}
        if choices[time]:
            least = floor * max(shut + open_ for shut, open_, _ in beam.values())
            for text, (shut, open_, at) in beam.items():
                for label, chance in choices[time]:
                    repeats = text and text[-1] == label
                    if repeats:
                        known = after[text]
                        after[text] = known[0], known[1] + open_ * chance, known[2]
                    if (gain := (shut if repeats else shut + open_) * chance) > least:
                        longer = (*text, label)
                        known = after.get(longer, (0.0, 0.0, at))
                        place = (*at, time) if gain > known[0] + known[1] else known[2]
                        after[longer] = known[0], known[1] + gain, place
            after = _pruned(after, counted)
        beam = after
    guesses = [Guess(text, at, shut + open_) for text, (shut, open_, at) in beam.items()]
    return sorted(guesses, key=lambda guess: -guess.probability)


def _pruned(
    beam: dict[tuple[int, ...], tuple[float, float, tuple[int, ...]]],
    counted: Container[int] | None,
) -> dict[tuple[int, ...], tuple[float, float, tuple[int, ...]]]:
    if len(beam) <= _BEAM:
        return beam
    ranked = sorted(beam.items(), key=lambda item: -item[1][0] - item[1][1])
    if counted is None:
        return dict(ranked[:_BEAM])
    kept, seen = {}, Counter[int]()
    for text, entry in ranked:
        count = sum(label in counted for label in text)
        seen[count] += 1
        if seen[count] <= _BEAM // 2 and len(kept) < 3 * _BEAM:
            kept[text] = entry
    return kept
