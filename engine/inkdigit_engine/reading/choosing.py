"""Chooses a line's text from the guesses at each of its parts, and says how likely it is."""

import math
from heapq import nlargest
from operator import itemgetter
from typing import TypeAlias

from inkdigit_engine.reading.ctc import Guess
from inkdigit_engine.reading.grammar import meaning, plausibility
from inkdigit_engine.reading.spelling import OTHER, is_digit
from inkdigit_engine.reading_result import Digits

Parts: TypeAlias = list[list[Guess]]
"""For each part, its guesses, best first."""
_Text: TypeAlias = tuple[float, str, list[Guess]]

# Among digits, a doubtful shape is far likelier to be a digit than a letter.
_OTHER_AMONG_DIGITS = 0.02
# By the length of the text. A lone 0 that is rejected as an O is a mark lost without a trace.
_OTHER_IF_SHORT = {1: 0.05, 2: 0.4}
_TEXTS = 16
BEYOND_DOUBT = 0.99
"""A guess this likely is not worth weighing against its rivals."""


def choose(parts: Parts, digits: Digits | None) -> tuple[list[Guess], float]:
    """Return a guess for each part, and the probability that their text means what was written."""
    chosen = [guesses[0] for guesses in parts]
    text = "".join([guess.text for guess in chosen])
    fits = digits is None or digits[0] <= sum(map(is_digit, text)) <= digits[1]
    if digits and not fits and (fitting := _fitting(parts, digits)):
        chosen = fitting
    elif OTHER in text:
        chosen = _among_letters(parts, text)
    elif plausibility(text) < 1 or _chance(chosen) < BEYOND_DOUBT:
        return _likeliest_meaning(_texts(parts))
    return chosen, _chance(chosen)


def _chance(chosen: list[Guess]) -> float:
    return min(1.0, math.prod([guess.probability for guess in chosen]))


def _among_letters(parts: Parts, text: str) -> list[Guess]:
    others, digits = text.count(OTHER), sum(map(is_digit, text))
    odds = _OTHER_AMONG_DIGITS if digits > others else _OTHER_IF_SHORT.get(len(text), 1)
    return [
        max(guesses, key=lambda guess: guess.probability * odds ** guess.text.count(OTHER))
        for guesses in parts
    ]


def _texts(parts: Parts) -> list[_Text]:
    texts: list[_Text] = [(1.0, "", [])]
    for guesses in parts:
        longer = [
            (chance * guess.probability, text + guess.text, [*chosen, guess])
            for chance, text, chosen in texts
            for guess in guesses
        ]
        texts = nlargest(_TEXTS, longer, key=itemgetter(0))
    return texts


def _likeliest_meaning(texts: list[_Text]) -> tuple[list[Guess], float]:
    """Weigh in how numbers are written. The texts that the search dropped count as rivals."""
    weights = [chance * plausibility(text) for chance, text, _ in texts]
    meanings = [meaning(text) for _, text, _ in texts]
    support = dict.fromkeys(meanings, 0.0)
    for each, weight in zip(meanings, weights, strict=True):
        support[each] += weight
    best = max(range(len(texts)), key=lambda at: (support[meanings[at]], weights[at]))
    unseen = max(0.0, 1 - sum(chance for chance, _, _ in texts))
    return texts[best][2], support[meanings[best]] / (sum(weights) + unseen)


def _fitting(parts: Parts, digits: Digits) -> list[Guess] | None:
    """Return the likeliest guesses that have an allowed count of digits between them."""
    best: dict[int, tuple[float, list[Guess]]] = {0: (1.0, [])}
    for part in parts:
        longer: dict[int, tuple[float, list[Guess]]] = {}
        for count, (chance, chosen) in best.items():
            for guess in part:
                total, both = count + sum(map(is_digit, guess.text)), chance * guess.probability
                if total <= digits[1] and both > longer.get(total, (0.0,))[0]:
                    longer[total] = both, [*chosen, guess]
        best = longer
    allowed = [entry for count, entry in best.items() if count >= digits[0]]
    return max(allowed, key=lambda entry: entry[0])[1] if allowed else None
