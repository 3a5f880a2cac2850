"""What is measured: the tables, and the images of each row."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks.accuracy.others import pictures, scribbles
from benchmarks.accuracy.scenes import SCENES
from benchmarks.accuracy.sets import Sample, mnist, real, unlike_the_other_script, usps
from benchmarks.accuracy.staged import staged

SCRIPTS = ("latin", "burmese")
_FOREIGN = {"latin": ["burmese-photos"], "burmese": ["latin-wild", "latin-forms"]}


@dataclass(frozen=True)
class Row:
    name: str
    script: str
    samples: Callable[[int | None], list[Sample]]
    """Given the most that are wanted."""
    whole_numbers: bool = False


def sections(data: Path) -> dict[str, list[Row]]:
    def of_set(name: str, script: str, whole_numbers: bool = False) -> Row:
        return Row(f"`{name}`", script, partial(real, data, name), whole_numbers)

    def foreign(name: str, script: str) -> list[Row]:
        unlike = partial(unlike_the_other_script, data, name)
        return [of_set(name, script), Row(f"`{name}`, look-alikes aside", script, unlike)]

    def others(script: str) -> list[Row]:
        return [
            *(of_set(name, script) for name in ("letters", "latin-numbers", "cheques")),
            Row("Scribbles", script, scribbles),
            Row("Pictures", script, pictures),
            *(row for name in _FOREIGN[script] for row in foreign(name, script)),
        ]

    return {
        "digits": [
            *(of_set(name, "latin") for name in ("latin-wild", "latin-forms")),
            Row("`usps`", "latin", partial(usps, data)),
            Row("MNIST test set", "latin", partial(mnist, data)),
            of_set("burmese-photos", "burmese"),
        ],
        "hands": [
            Row(f"`{hand}`", "burmese", partial(real, data, "burmese-photos", prefix=hand))
            for hand in ("handA", "handC", "handD")
        ],
        "numbers": [of_set(name, "latin", True) for name in ("cheques", "latin-numbers")],
        "scenes": [
            Row(scene.__name__.capitalize(), script, partial(staged, data, script, scene))
            for script in SCRIPTS
            for scene in SCENES
        ],
        "others": [row for script in SCRIPTS for row in others(script)],
    }
