"""How labels are ordered and matched with a model's."""

from collections.abc import Iterable, Sequence

from inkdigit_engine.shell.labels import tidy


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
