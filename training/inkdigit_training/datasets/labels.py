"""How labels are spelt, ordered and matched with a model's."""

import re
from collections.abc import Iterable, Sequence

from inkdigit_engine.shell.labels import tidy

_DECIMAL = re.compile(r"(\d+)(?:[.,](\d+))?(?:[eE]\+00?)?")


def whole_numbers(written: Iterable[str]) -> list[str]:
    """Return `7.0` as `7`, unless the column holds true fractions. Leading zeros stay."""
    labels = list(written)
    decimals = [_DECIMAL.fullmatch(label) for label in labels]
    # `1,000` is no 1.
    fractions = {found[2] for found in decimals if found and found[2]}
    if any(fraction.strip("0") or len(fraction) == 3 for fraction in fractions):
        return labels
    return [found[1] if found else label for found, label in zip(decimals, labels, strict=True)]


def in_order(labels: Iterable[str]) -> tuple[str, ...]:
    def place(label: str) -> tuple[bool, bool, int, str]:
        number = label.isdecimal()
        return not number, not label.isascii(), len(label) if number else 0, label

    return tuple(sorted(set(labels), key=place))


def match_labels(labels: Iterable[str], known: Sequence[str]) -> dict[str, int]:
    """Return the place in `known` of each label that has one.

    People name folders 0 to 9 whatever the script, so `7` and `07` also find `၇`, unless another
    label has that value too. `၇` never finds `7`.
    """
    places = {tidy(label): place for place, label in enumerate(known)}
    by_value: dict[str, list[int]] = {}
    for label, place in places.items():
        if label.isdecimal():
            by_value.setdefault(_value(label), []).append(place)
    matches = {}
    for label in labels:
        if label in places:
            matches[label] = places[label]
        elif label.isascii() and label.isdecimal():
            found = by_value.get(_value(label), [])
            if len(found) == 1:
                matches[label] = found[0]
    return matches


def _value(number: str) -> str:
    return "".join(str(int(digit)) for digit in number).lstrip("0")
