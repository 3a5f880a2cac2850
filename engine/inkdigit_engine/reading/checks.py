"""Checks a spelling against the paper, for what the models pass over."""

from inkdigit_engine.reading.layout import Span
from inkdigit_engine.reading.marks import joined
from inkdigit_engine.reading.signs import slashness
from inkdigit_engine.reading.spelling import Spelling
from inkdigit_engine.reading.strays import is_struck_out
from inkdigit_engine.reading.traces import with_lost_signs
from inkdigit_engine.reading.writing import Writing

_STILL_MEANT = 0.3
_STILL_A_ONE = 0.7


def checked(writing: Writing, span: Span, spelling: Spelling) -> Spelling:
    """Return the spelling with its faint signs, and unsure if the paper gives cause."""
    if not span.complete or not spelling.digits:
        return spelling
    if is_struck_out(writing.darkness.strength, joined(span.glyphs), span.size):
        return spelling.doubted(_STILL_MEANT)
    if spelling.text.isdecimal():
        ones = {letter.mark.labels for letter in spelling.letters[1:-1] if letter.text == "1"}
        if any(slashness(writing, span, one) > 0.55 for one in span.glyphs if one.labels in ones):
            return spelling.doubted(_STILL_A_ONE)
    return with_lost_signs(writing, span, spelling)
