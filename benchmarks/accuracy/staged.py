"""Real digits' ink, lifted from its paper and put in a scene."""

from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.accuracy.scenes import Levels, Scene
from benchmarks.accuracy.sets import Sample, jpeg_of, mnist, png_of, real, thinned
from benchmarks.composed_writing import pendigits_hands
from inkdigit_engine.decode import decode
from inkdigit_engine.ink import find_ink

_DIGITS = 500


def staged(data: Path, script: str, scene: Scene, limit: int | None = None) -> list[Sample]:
    """Return the same digits, in the same order, for every scene."""
    rng = np.random.default_rng(0)
    chosen = thinned(list(enumerate(inks(data, script))), limit)
    return [Sample(jpeg_of(scene(ink, seed), rng), digit) for seed, (ink, digit) in chosen]


@cache
def inks(data: Path, script: str) -> list[tuple[Levels, str]]:
    if script == "burmese":
        samples = real(data, "burmese-photos", _DIGITS)
    else:
        each = _DIGITS // 4
        samples = [*real(data, "latin-wild", each), *real(data, "latin-forms", each)]
        samples += [*mnist(data, each), *thinned(_pen_paths(data), each)]
    found = [(find_ink(decode(image)), digit) for image, digit in samples]
    return [(ink.pixels / np.float32(ink.pixels.max()), digit) for ink, digit in found if ink]


def _pen_paths(data: Path) -> list[Sample]:
    return [
        Sample(png_of(np.pad(255 * ink, 4).astype(np.uint8)), digit)
        for hand in pendigits_hands(data)
        for digit, written in hand.items()
        for ink in written[:2]
    ]
