"""From what the models spelt to the numbers, rows and pages of a reading, each with its status."""

import unicodedata
from collections.abc import Iterable, Sequence
from itertools import groupby

from inkdigit_engine.reading.layout import Span, Writing
from inkdigit_engine.reading.marks import joined
from inkdigit_engine.reading.spelling import OTHER, Spelling
from inkdigit_engine.reading_result import Character, Digits, Number, PageReading, Row
from inkdigit_engine.result import Box, Status

# Below this, a faint or misplaced span is dirt rather than a doubtful number.
_LEAST_DOUBTFUL = 0.8


def number_of(
    writing: Writing, span: Span, spelling: Spelling, digits: Digits | None
) -> Number | None:
    """Return the span as a number or as other writing, or None if it is only dirt."""
    letters, count = spelling.letters, spelling.digits
    others = sum(letter.text == OTHER for letter in letters)
    box = enclosing(writing.box(mark) for mark in [*span.glyphs, *(each.mark for each in letters)])
    if span.doubtful and not _is_faint_number(span, spelling):
        if len(span.glyphs) < 3:
            return None
        count = 0
    if count <= others:
        return Number(Status.REJECTED, 0.0, "", "", box)

    characters = []
    for is_other, run in groupby(letters, lambda letter: letter.text == OTHER):
        group = list(run)
        if is_other:
            mark = joined(letter.mark for letter in group)
            characters.append(Character(OTHER, group[0].confidence, writing.box(mark)))
        else:
            characters += [
                Character(each.text, each.confidence, writing.box(each.mark)) for each in group
            ]
    fits = digits is None or digits[0] <= count <= digits[1]
    sure = spelling.confidence >= spelling.sure and fits and not others
    text = "".join(character.text for character in characters)
    status = Status.SURE if sure else Status.UNSURE
    return Number(status, spelling.confidence, text, in_ascii(text), box, tuple(characters))


def row_of(numbers: Sequence[Number], region: str = "") -> Row:
    box = enclosing(number.box for number in numbers)
    return Row(*summary(numbers, " "), box, tuple(numbers), region)


def summary(
    parts: Sequence[Number | Row | PageReading], separator: str
) -> tuple[Status, float | None, str, str]:
    """Return the status, the confidence, the text and the ASCII text of a whole, from its parts'."""
    statuses = {part.status for part in parts}
    order = (Status.UNSURE, Status.SURE, Status.REJECTED)
    status = next((each for each in order if each in statuses), Status.BLANK)
    read = [part for part in parts if part.text]
    confidence = min((part.confidence or 0.0 for part in read), default=None)
    text = separator.join(part.text for part in read)
    return status, confidence, text, separator.join(part.ascii for part in read)


def enclosing(boxes: Iterable[Box]) -> Box:
    corners = [(box.left, box.top, box.left + box.width, box.top + box.height) for box in boxes]
    lefts, tops, rights, bottoms = zip(*corners, strict=True)
    return Box(min(lefts), min(tops), max(rights) - min(lefts), max(bottoms) - min(tops))


def in_ascii(text: str) -> str:
    return (
        text if text.isascii() else "".join(str(unicodedata.decimal(each, each)) for each in text)
    )


def _is_faint_number(span: Span, spelling: Spelling) -> bool:
    digits = [letter for letter in spelling.letters if letter.is_digit]
    # Any streak passes for a 1, so a clear digit must be more than that.
    clear = sum(
        letter.confidence >= _LEAST_DOUBTFUL
        and letter.mark.height > 0.6 * span.size
        and letter.mark.width > 0.35 * letter.mark.height
        for letter in digits
    )
    return 2 * clear >= len(spelling.letters) > 0 and (
        clear > 1 or spelling.confidence >= spelling.sure
    )
