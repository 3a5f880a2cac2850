"""Checks a spelling against the paper, for what the models pass over."""

from inkdigit_engine.reading.layout import Span
from inkdigit_engine.reading.marks import Mark, joined
from inkdigit_engine.reading.signs import slashness
from inkdigit_engine.reading.spelling import Spelling
from inkdigit_engine.reading.strays import is_struck_out
from inkdigit_engine.reading.traces import gaps_of, with_lost_signs
from inkdigit_engine.reading.writing import Writing

_STILL_MEANT = 0.3
_STILL_AS_SEEN = 0.7
# In character heights, beyond the usual gap.
_ROOM = 0.12


def checked(writing: Writing, span: Span, spelling: Spelling) -> Spelling:
    """Return the spelling with its faint signs, and unsure if the paper gives cause."""
    if not span.complete or not spelling.digits:
        return spelling
    # A correction may stand so close to what it replaces that they make one span.
    parts = {joined(span.glyphs), *span.glyphs}
    if any(is_struck_out(writing.darkness.strength, part, span.size) for part in parts):
        return spelling.doubted(_STILL_MEANT)
    spelling = with_lost_signs(writing, span, spelling)
    if spelling.is_sure and writing.is_ruled and _may_hide_ink(writing, span, spelling):
        return spelling.doubted(_STILL_AS_SEEN)
    if spelling.text.isdecimal():
        ones = {letter.mark.labels for letter in spelling.letters[1:-1] if letter.text == "1"}
        if any(slashness(writing, span, one) > 0.55 for one in span.glyphs if one.labels in ones):
            return spelling.doubted(_STILL_AS_SEEN)
    return spelling


def _may_hide_ink(writing: Writing, span: Span, spelling: Spelling) -> bool:
    """Return whether a dark line lies where a point, or the foot that makes a 7 a 2, would be."""
    letters, size = spelling.letters, span.size
    if any(each.text == "7" and _is_on_line(writing, each.mark, size, 0.05) for each in letters):
        return True
    return spelling.text.isdecimal() and any(
        room > _ROOM * size and _is_on_line(writing, joined((before.mark, after.mark)), size, 0.2)
        for before, after, room in gaps_of(letters, size)
    )


def _is_on_line(writing: Writing, mark: Mark, size: float, depth: float) -> bool:
    """The line may be up to `depth` character heights under the mark."""
    rows = slice(max(0, mark.bottom - round(0.15 * size)), mark.bottom + round(depth * size))
    columns = slice(max(0, mark.left - round(size / 2)), mark.right + round(size / 2))
    return bool(writing.darkness.strength[rows, columns].max(axis=0).min() > 0.6 * mark.peak)
