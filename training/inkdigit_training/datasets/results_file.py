"""Results as training data: those that a report saved, and those of `inkdigit read`."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

from inkdigit_engine.errors import ImageError
from inkdigit_engine.page import Page, Pixels
from inkdigit_engine.reading_result import ROTATIONS
from inkdigit_engine.result import Box, Failure, Status
from inkdigit_engine.shell.escaping import escape, escape_once
from inkdigit_engine.shell.labels import tidy
from inkdigit_engine.shell.progress import tracked
from inkdigit_engine.shell.regions import parse_boxes
from inkdigit_training.datasets.cutting import Cut, cut_rows, miscount, pages_of
from inkdigit_training.datasets.dataset import Dataset, Sample, Skipped
from inkdigit_training.datasets.guessing import Judges, agreement
from inkdigit_training.datasets.labels import whole_numbers
from inkdigit_training.datasets.locating import Locator

_UNCHECKED = "It is unsure, and nobody has checked it. Check it in the report."
# Too small to count as characters. A slash counts, but is no digit to learn from.
_SMALL_SIGNS = re.compile(r"[\s.,-]")
# A built-in model that agrees with this share of the labels knows their script.
_KNOWN = 0.4


class _Character(NamedTuple):
    name: str
    label: str
    pixels: Pixels


class _Number(NamedTuple):
    name: str
    text: str
    box: Box | None
    page: int
    rotation: int


def read_results(path: Path, rows: Mapping[int, Mapping[str, str]], locator: Locator) -> Dataset:
    """`rows` are by line. Only what is sure or has been checked becomes a label."""
    found: list[Sample | Skipped] = []
    numbers: defaultdict[Path, list[_Number]] = defaultdict(list)
    locate = cache(locator.find)
    labels = whole_numbers(tidy(row.get("label", "")) for row in rows.values())
    for (line, row), label in zip(rows.items(), labels, strict=True):
        name = escape_once(row["path"])
        images = locate(row["path"])
        if len(images) != 1:
            found.append(Skipped(name, "It is not here. Run `pack` where the results were made."))
        elif "file_rows" in row:
            for item in _numbers(f"{name}/line{line}", row):
                if isinstance(item, Skipped):
                    found.append(item)
                else:
                    numbers[images[0]].append(item)
        elif _is_sure(row) and label:
            found.append(Sample(name, label, images[0]))
        else:
            found.append(Skipped(name, _UNCHECKED if label else "It has no label."))
    with tracked(numbers.items(), "Cutting numbers", len(numbers)) as files:
        cut = [item for image, own in files for item in _cut_file(image, own)]
    found += (item for item in cut if isinstance(item, Skipped))
    found += _vetted([item for item in cut if isinstance(item, list)])
    samples = tuple(item for item in found if isinstance(item, Sample))
    skipped = tuple(item for item in found if isinstance(item, Skipped))
    return Dataset(escape(path.stem), samples, skipped=skipped)


def _is_sure(row: Mapping[str, str]) -> bool:
    return row["status"].casefold() == Status.SURE


def _whole(cell: str) -> int:
    # pandas saves the integers of a column with empty cells as `12.0`.
    return int(cell.removesuffix(".0"))


def _numbers(name: str, row: Mapping[str, str]) -> Iterator[_Number | Skipped]:
    cells: list[tuple[str, str, Box | None, bool]]
    try:
        page, rotation = _whole(row["page"] or "1"), _whole(row["rotation"] or "0")
        if rotation not in ROTATIONS:
            raise ValueError(rotation)
        if "regions" in row:
            doubtful = row["to_check"].casefold().split()
            cells = [
                (f"{name}-{escape_once(field)}", row[field], box, field not in doubtful)
                for field, box in parse_boxes(row["regions"].casefold()).items()
            ]
        else:
            sides = [_whole(row[side]) for side in Box.__struct_fields__ if row["left"]]
            cells = [(name, row["text"], Box(*sides) if sides else None, _is_sure(row))]
    except (KeyError, ValueError):
        yield Skipped(name, "Its page, rotation or box is missing or damaged.")
        return
    for place, text, box, sure in cells:
        if text:
            yield (
                _Number(place, tidy(text), box, page, rotation)
                if sure
                else Skipped(place, _UNCHECKED)
            )


def _cut_file(image: Path, numbers: Sequence[_Number]) -> Iterator[list[_Character] | Skipped]:
    by_page: defaultdict[int, list[_Number]] = defaultdict(list)
    for number in numbers:
        by_page[number.page].append(number)
    fault = "The file has no such page."
    try:
        for place, page in enumerate(pages_of(image), 1):
            yield from _cut_page(page, by_page.pop(place, []))
            if not by_page:
                return
    except ImageError as error:
        fault = str(error)
    yield from (Skipped(number.name, fault) for own in by_page.values() for number in own)


def _cut_page(
    page: Page | Failure, numbers: Sequence[_Number]
) -> Iterator[list[_Character] | Skipped]:
    if isinstance(page, Failure):
        yield from (Skipped(number.name, page.message) for number in numbers)
        return
    rows_at = cache(partial(cut_rows, page))
    for number in numbers:
        labels = list(_SMALL_SIGNS.sub("", number.text))
        if not labels:
            continue
        cuts = [cut for row in rows_at(number.rotation) for cut in row if _is_in(cut, number.box)]
        if fault := miscount(cuts, len(labels)):
            yield Skipped(number.name, fault)
        else:
            yield [
                _Character(f"{number.name}-{place}", label, cut.pixels)
                for place, (cut, label) in enumerate(zip(cuts, labels, strict=True), 1)
                if label.isalnum()
            ]


def _vetted(numbers: Sequence[list[_Character]]) -> Iterator[Sample | Skipped]:
    """A digit in two pieces beside two that touch leaves the count right, and the labels wrong."""
    labels = [each.label for number in numbers for each in number]
    images = [each.pixels for number in numbers for each in number]
    guesses = Judges().guesses(images, labels) if images else []
    known = agreement(guesses, labels) > _KNOWN * len(labels)
    unseen = iter(guesses)
    for number in numbers:
        own = list(islice(unseen, len(number)))
        wrong = [guess != each.label for guess, each in zip(own, number, strict=True)]
        shifted = any(map(all, pairwise(wrong)))
        for guess, each in zip(own, number, strict=True):
            if known and (shifted or guess is None):
                yield Skipped(each.name, "It seems to be badly cut.")
            else:
                yield Sample(each.name, each.label, each.pixels)


def _is_in(cut: Cut, box: Box | None) -> bool:
    own = cut.box
    return box is None or (
        0 <= own.left + own.width / 2 - box.left <= box.width
        and 0 <= own.top + own.height / 2 - box.top <= box.height
    )
