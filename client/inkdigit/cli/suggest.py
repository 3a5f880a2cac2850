"""Notices when the images need another model, or another command."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from typing import TypeAlias

from inkdigit import Client
from inkdigit.cli.rows import DIGITS, Record, Row, Shape
from inkdigit.cli.summary import Tally
from inkdigit_engine.errors import InkdigitError
from inkdigit_engine.reading_result import Reading
from inkdigit_engine.result import ModelInfo, Status

Ask: TypeAlias = Callable[[Iterable[str], str | None], Iterator[Record]]
"""A command's `Reader`, under any model."""

# Of the findings with ink. Scripts share some shapes, so the wrong model is sure of a few.
_MANY_DOUBTFUL = 1 / 3
_MOSTLY_SURE = 0.6
_MOST_MODELS_TRIED = 8
# A page takes a thousand times as long as a digit, and holds far more evidence.
_MOST_FILES_READ = 4
_CLEAR_DIGIT = 0.9


def suggestions(
    client: Client, model: str | None, used: ModelInfo, shape: Shape, ask: Ask, tally: Tally
) -> Iterator[str]:
    # The results are complete, and advice is not worth failing them for.
    with suppress(InkdigitError):
        yield from _other_model(client, used, shape, ask, tally)
    with suppress(InkdigitError):
        if shape is DIGITS:
            yield from _other_command(client, model, tally)


def _other_model(
    client: Client, used: ModelInfo, shape: Shape, ask: Ask, tally: Tally
) -> Iterator[str]:
    """Yield advice if much was doubtful and another model is sure of most of that."""
    sample = _files(tally.doubtful_sample)[: None if shape is DIGITS else _MOST_FILES_READ]
    doubtful = tally.findings[Status.UNSURE] + tally.findings[Status.REJECTED]
    if not sample or doubtful < _MANY_DOUBTFUL * (doubtful + tally.findings[Status.SURE]):
        return
    listing = client.models()
    # A model that can't reject is sure of any ink, and may not be about characters at all.
    others = [
        model.name
        for model in (listing.models if shape is DIGITS else listing.readers)
        if model.calibrated and model.rejects and model.version != used.version
    ]
    sure = {
        name: sum(_is_mostly_sure(shape.rows(record)) for record in ask(sample, name))
        for name in others[:_MOST_MODELS_TRIED]
    }
    best = max(sure, key=sure.__getitem__, default=None)
    if best is not None and sure[best] >= _MOSTLY_SURE * len(sample):
        yield (
            f"Is this another script? {best} is sure of {sure[best]} of the {len(sample)} "
            f"doubtful images tried. Use it with --model {best}"
        )


def _other_command(client: Client, model: str | None, tally: Tally) -> Iterator[str]:
    if not (sample := _files(tally.rejected)[:_MOST_FILES_READ]):
        return
    with closing(client.read(sample, model=model)) as readings:
        for path, reading in zip(sample, readings, strict=True):
            if _clear_digits(reading) > 1:
                yield f"{path} seems to hold several digits. Read those with `inkdigit read`."
                return


def _files(paths: Iterable[str]) -> list[str]:
    # A pipe can't be read twice.
    return list(filter(os.path.isfile, paths))


def _is_mostly_sure(rows: Sequence[Row]) -> bool:
    statuses = [finding.status for row in rows for finding in row.findings()]
    inked = len(statuses) - statuses.count(Status.BLANK)
    return statuses.count(Status.SURE) >= _MOSTLY_SURE * max(1, inked)


def _clear_digits(reading: Reading) -> int:
    return sum(
        character.text.isdecimal() and character.confidence >= _CLEAR_DIGIT
        for page in reading.pages
        for row in page.rows
        for number in row.numbers
        for character in number.characters
    )
