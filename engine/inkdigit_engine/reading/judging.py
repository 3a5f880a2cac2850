"""From what the models spelt to the numbers, rows and pages of a reading, each with its status."""

import unicodedata
from collections.abc import Iterable, Sequence

from inkdigit_engine.reading.layout import Span
from inkdigit_engine.reading.spelling import OTHER, SIGNS, Spelling
from inkdigit_engine.reading.words import is_word
from inkdigit_engine.reading.writing import Writing
from inkdigit_engine.reading_result import Character, Digits, Number, PageReading, Row
from inkdigit_engine.result import Box, Status


def number_of(
    writing: Writing, span: Span, spelling: Spelling, digits: Digits | None
) -> Number | None:
    """Return the span as a number or as other writing, or None if it is only dirt."""
    letters, count = spelling.letters, spelling.digits
    others = sum(letter.text == OTHER for letter in letters)
    dirt = span.doubtful and not _is_faint_number(span, spelling)
    if dirt and len(span.glyphs) < 3:
        return None
    if dirt or is_word(span, spelling):
        return Number(Status.REJECTED, 0.0, "", "", enclosing(map(writing.box, span.glyphs)))

    characters = [
        Character(letter.text, letter.confidence, writing.box(letter.mark)) for letter in letters
    ]
    box = enclosing(character.box for character in characters)
    fits = digits is None or digits[0] <= count <= digits[1]
    sure = spelling.confidence > spelling.sure and fits and not others
    text = "".join(character.text for character in characters)
    status = Status.SURE if sure else Status.UNSURE
    return Number(status, spelling.confidence, text, in_ascii(text), box, tuple(characters))


def row_of(numbers: Sequence[Number], region: str = "") -> Row:
    box = enclosing(number.box for number in numbers)
    return Row(*summary(numbers, " "), box, tuple(numbers), region)


def summary(
    parts: Sequence[Number | Row | PageReading], separator: str
) -> tuple[Status, float | None, str, str]:
    """Return the status, confidence, text and ASCII text of a whole, from those of its parts."""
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
    # Any streak passes for a 1, so a clear digit must be more than that.
    clear = sum(
        letter.confirmed
        and letter.mark.height > 0.6 * span.size
        and 0.35 < letter.mark.width / letter.mark.height < 1.5
        for letter in spelling.letters
    )
    if spelling.confidence > spelling.sure:
        # A line model reads a run of zeros into the grain of wood.
        return clear > 0 or len({letter.text for letter in spelling.letters}.difference(SIGNS)) > 2
    return clear > 1 and 3 * clear >= len(spelling.letters)
