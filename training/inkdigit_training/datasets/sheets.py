"""A sheet of paper as a dataset: row after row of the same characters, in the same order."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from inkdigit_engine.errors import ImageError
from inkdigit_engine.model_file import Source
from inkdigit_engine.page import Page, Pixels
from inkdigit_engine.reading_result import ROTATIONS
from inkdigit_engine.result import Failure
from inkdigit_engine.shell.escaping import escape
from inkdigit_engine.shell.labels import tidy
from inkdigit_training.datasets.cutting import Cut, cut_rows, miscount, pages_of
from inkdigit_training.datasets.dataset import Dataset, Sample, Skipped
from inkdigit_training.datasets.guessing import (
    Judges,
    agreement,
    guesses_by_likeness,
    is_out_of_step,
)
from inkdigit_training.errors import DataError

# Shares of the characters. A model of another script, or the sheet turned over, agrees with few.
_KNOWN = 0.6
_ALIKE = 0.4
_LEAST_ROWS_TO_COMPARE = 3


class _Layout(NamedTuple):
    rows: list[list[Cut]]
    whole: dict[int, list[Pixels]]
    """The rows with the right count, by their place."""
    guesses: list[str | None]
    """For the characters of those."""


def parse_labels(text: str) -> tuple[str, ...]:
    """Return each character or, if there are commas or spaces, what those divide."""
    labels = re.split(r"[,\s]+", text.strip(", "))
    if len(labels) == 1:
        labels = []
        for sign in text.strip(", "):
            if labels and unicodedata.category(sign).startswith("M"):
                labels[-1] += sign
            else:
                labels.append(sign)
    if not labels:
        raise DataError("There are no labels. Give a row's characters, such as 0123456789.")
    return tuple(map(tidy, labels))


def read_sheets(paths: Sequence[Path], labels: Sequence[str], rotate: int | None = None) -> Dataset:
    """Label each row's characters by their places. Raises DataError if no row can be used."""
    judges = Judges()
    found: list[Sample | Skipped] = []
    for path in paths:
        name = escape(str(path))
        try:
            for number, page in enumerate(pages_of(path), 1):
                place = f"{name}, page {number}" if number > 1 else name
                if isinstance(page, Failure):
                    found.append(Skipped(place, page.message))
                else:
                    found += _read_page(place, page, labels, rotate, judges)
        except ImageError as error:
            found.append(Skipped(name, str(error)))
    samples = tuple(item for item in found if isinstance(item, Sample))
    skipped = tuple(item for item in found if isinstance(item, Skipped))
    if not samples:
        raise DataError(
            f"No row can be used. {skipped[0].name}: {skipped[0].reason} "
            f"Write all {len(labels)} characters in each row, well apart, or give --rotate."
        )
    name = escape(paths[0].stem)
    return Dataset(name, samples, sources=(Source(name),), skipped=skipped)


def _read_page(
    name: str, page: Page, labels: Sequence[str], rotate: int | None, judges: Judges
) -> Iterator[Sample | Skipped]:
    layout, known = _upright(page, labels, rotate, judges)
    guesses = layout.guesses if known else None
    if not known and len(layout.whole) >= _LEAST_ROWS_TO_COMPARE:
        guesses = guesses_by_likeness(list(layout.whole.values()), labels)
        if not _agrees(guesses, labels, _ALIKE):
            yield Skipped(name, "Its rows are not alike. It may lie on its side.")
            return
    if not layout.rows:
        yield Skipped(name, "It has no writing.")
    starts = {row: place * len(labels) for place, row in enumerate(layout.whole)}
    for row, cuts in enumerate(layout.rows):
        fault = miscount(cuts, len(labels))
        if not fault and guesses and is_out_of_step(guesses[starts[row] :][: len(labels)], labels):
            fault = "Its characters seem not to be in the order of the labels."
        if fault:
            yield Skipped(f"{name}, row {row + 1}", fault)
            continue
        for place, (cut, label) in enumerate(zip(cuts, labels, strict=True), 1):
            yield Sample(f"{name}/r{row + 1}c{place}", label, cut.pixels)


def _upright(
    page: Page, labels: Sequence[str], rotate: int | None, judges: Judges
) -> tuple[_Layout, bool]:
    """Return the first way up in which a model reads the labels, and whether there was one.

    Upside down, every row has the right count and the wrong labels.
    """
    layouts = []
    for degrees in ROTATIONS if rotate is None else (rotate,):
        rows = cut_rows(page, degrees)
        whole = {
            place: [cut.pixels for cut in row]
            for place, row in enumerate(rows)
            if not miscount(row, len(labels))
        }
        images = [image for row in whole.values() for image in row]
        layouts.append(_Layout(rows, whole, judges.guesses(images, [*labels] * len(whole))))
        if _agrees(layouts[-1].guesses, labels, _KNOWN):
            return layouts[-1], True
    return layouts[0], False


def _agrees(guesses: Sequence[str | None], labels: Sequence[str], share: float) -> bool:
    return agreement(guesses, [*labels] * (len(guesses) // len(labels))) > share * len(guesses)
