"""Notices when the images need another model, or another command."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from typing import TypeAlias

from inkdigit import Client
from inkdigit.cli.rows import DIGITS, DigitRow, Record, Shape
from inkdigit.cli.summary import Tally
from inkdigit_engine.errors import InkdigitError
from inkdigit_engine.reading_result import Number, PageReading, Reading
from inkdigit_engine.records import FileReading
from inkdigit_engine.result import Box, ModelInfo, Status

Ask: TypeAlias = Callable[[Iterable[str], str | None], Iterator[Record]]
"""A command's `Reader`, under any model."""

# Of the findings with ink. Scripts share some shapes, so the wrong model is sure of a few.
_MANY_DOUBTFUL = 1 / 3
_MOSTLY_SURE = 0.6
_MOST_MODELS_TRIED = 8
# A page takes a thousand times as long as a digit, and holds far more evidence.
_MOST_FILES_READ = 4
_CLEAR_DIGIT = 0.9
_MOSTLY_CLEAR = 0.8


def suggestions(
    client: Client, model: str | None, used: ModelInfo, shape: Shape, ask: Ask, tally: Tally
) -> Iterator[str]:
    # The results are complete, and advice is not worth failing them for.
    with suppress(InkdigitError):
        yield from _other_model(client, model, used, shape, ask, tally)
    with suppress(InkdigitError):
        if shape is DIGITS:
            yield from _other_command(client, model, tally)


def _other_model(
    client: Client, model: str | None, used: ModelInfo, shape: Shape, ask: Ask, tally: Tally
) -> Iterator[str]:
    """Yield advice if much was doubtful and another model is sure of most of that."""
    sample = _files(tally.doubtful_sample)[: None if shape is DIGITS else _MOST_FILES_READ]
    doubtful = tally.findings[Status.UNSURE] + tally.findings[Status.REJECTED]
    if not sample or doubtful < _MANY_DOUBTFUL * (doubtful + tally.findings[Status.SURE]):
        return
    # Being sure of some, such a model suits the images, and doubts the rest by design.
    if not used.rejects and tally.findings[Status.SURE]:
        return
    listing = client.models()
    # A model that can't reject is sure of any ink, and may not be about characters at all.
    others = [
        model.name
        for model in (listing.models if shape is DIGITS else listing.readers)
        if model.calibrated and model.rejects and model.version != used.version
    ]
    sure = {
        name: sum(map(_is_read_well, ask(sample, name))) for name in others[:_MOST_MODELS_TRIED]
    }
    best = max(sure, key=sure.__getitem__, default=None)
    if best is None or sure[best] < _MOSTLY_SURE * len(sample):
        return
    if shape is DIGITS or sure[best] > sum(map(_is_read_well, ask(sample, model))):
        yield (
            f"Is this another script? {best} is sure of {sure[best]} of the {len(sample)} "
            f"doubtful images tried. Use it with --model {best}"
        )


def _other_command(client: Client, model: str | None, tally: Tally) -> Iterator[str]:
    if not (sample := _files(tally.rejected)[:_MOST_FILES_READ]):
        return
    with closing(client.read(sample, model=model)) as readings:
        for path, reading in zip(sample, readings, strict=True):
            if _has_several_digits(reading, tally.rejected[path]):
                yield f"{path} seems to hold several digits. Read those with `inkdigit read`."
                return


def _files(paths: Iterable[str]) -> list[str]:
    # A pipe can't be read twice.
    return list(filter(os.path.isfile, paths))


def _is_read_well(record: Record) -> bool:
    if isinstance(record, DigitRow):
        return record.status == Status.SURE
    assert isinstance(record, FileReading)
    # By characters, since one doubtful digit in ten would make every long number unsure.
    written = sum(len(number.characters) or 1 for number in _numbers(record.pages))
    return len(_clear_digits(record.pages)) > _MOSTLY_CLEAR * written


def _has_several_digits(reading: Reading, ink: Box | None) -> bool:
    count = len(_clear_digits(reading.pages))
    # One letter may read as two digits, but its ink is seldom wider than it is high.
    return count > 2 or (count == 2 and ink is not None and ink.width > ink.height)


def _clear_digits(pages: Sequence[PageReading]) -> list[Box]:
    return [
        character.box
        for number in _numbers(pages)
        for character in number.characters
        if character.text.isdecimal() and character.confidence >= _CLEAR_DIGIT
    ]


def _numbers(pages: Sequence[PageReading]) -> Iterator[Number]:
    return (number for page in pages for row in page.rows for number in row.numbers)
