"""How labels are spelt, ordered and matched with a model's."""

import unicodedata
from collections.abc import Iterable, Sequence


def tidy(text: str) -> str:
    """Return the one spelling of a label or a name. macOS stores accents apart from letters."""
    return unicodedata.normalize("NFC", text.strip())


def in_order(labels: Iterable[str]) -> tuple[str, ...]:
    def place(label: str) -> tuple[bool, bool, int, str]:
        number = label.isdecimal()
        return not number, not label.isascii(), len(label) if number else 0, label

    return tuple(sorted(set(labels), key=place))


def match_labels(labels: Iterable[str], known: Sequence[str]) -> dict[str, int]:
    """Return the place in `known` of each label that has one.

    People name folders 0 to 9 whatever the script, so `7` also finds `၇`. `၇` never finds `7`.
    """
    places = {tidy(label): place for place, label in enumerate(known)}
    by_value: dict[str, list[int]] = {}
    for label, place in places.items():
        if label.isdecimal():
            value = "".join(str(int(digit)) for digit in label)
            by_value.setdefault(value, []).append(place)
    places = {value: found[0] for value, found in by_value.items() if len(found) == 1} | places
    return {label: places[label] for label in labels if label in places}
