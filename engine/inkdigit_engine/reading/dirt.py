"""Tells the pen's marks from specks, smudges, show-through and a table's grain."""

from statistics import median

from msgspec import Struct

from inkdigit_engine.reading.marks import Mark, is_character, typical_height

# Shares of the pen's strength, and of the paper's shade.
_FAINT = 0.36
_DIM = 0.7
CLEAR = 11
"""Marks this many times stronger than the grain around them are on plain paper."""


class Pen(Struct, frozen=True):
    """A page's clearest writing."""

    peak: float
    paper: float

    def may_have_made(self, mark: Mark) -> bool:
        # Ink keeps its contrast in a shadow. What is both dim and weak is on the table.
        strong = mark.peak >= min(0.5 * self.peak, 0.6 * CLEAR * mark.noise)
        return strong or mark.paper >= _DIM * self.paper

    def outshines(self, marks: list[Mark], ground: float = 0.85) -> bool:
        """Return whether the marks are weaker than it, and on under that share of its paper."""
        weaker = median(mark.peak for mark in marks) < 0.7 * self.peak
        return weaker and median(mark.paper for mark in marks) < ground * self.paper

    def doubts(self, marks: list[Mark]) -> bool:
        if median(mark.peak for mark in marks) < _FAINT * self.peak:
            return True
        dim = median(mark.paper for mark in marks) < _DIM * self.paper
        return (dim or self.outshines(marks)) and clarity(marks) < 0.75 * CLEAR


def clarity(marks: list[Mark]) -> float:
    """Return how many times stronger the marks are than the paper's grain or pattern."""
    return median(mark.peak / mark.noise for mark in marks)


def may_be_texture(marks: list[Mark], size: float) -> bool:
    """Return whether the marks are hardly clearer than the grain, or mostly blots and streaks."""
    shapeless = sum(
        (mark.area > _solid(mark) * mark.width * mark.height and mark.width > 0.5 * mark.height)
        or (mark.width > 4 * mark.height and mark.height < 0.4 * size)
        for mark in marks
    )
    return 2 * shapeless > len(marks) or clarity(marks) < 5.5


def _solid(mark: Mark) -> float:
    # Bold print and a marker's 0 fill most of their box too, but they are clear.
    return 0.85 if mark.peak > 1.5 * CLEAR * mark.noise else 0.6


def pen_of(marks: list[Mark], size: float) -> Pen:
    characters = [mark for mark in marks if is_character(mark, size)]
    ranked = sorted(characters, key=lambda mark: -mark.peak * mark.paper)
    clearest = ranked[: min(15, 1 + len(ranked) // 3)]
    return Pen(median(mark.peak for mark in clearest), median(mark.paper for mark in clearest))


def without_cut_ends(marks: list[Mark], size: float, rows: int) -> list[Mark]:
    """Leave out the feet and the heads of other rows, at the edges of a crop `rows` high."""
    tall = [mark for mark in marks if mark.height > 0.6 * size]

    def is_cut_end(mark: Mark) -> bool:
        if (mark.top and mark.bottom < rows) or mark.height > 0.6 * size or not tall:
            return False
        beside = min(tall, key=mark.gap)
        # A hand may drift that far between two characters that are well apart.
        slack = 0.1 * size + 0.5 * max(0, mark.gap(beside) - 0.5 * size) * is_character(mark, size)
        return max(mark.top - beside.bottom, beside.top - mark.bottom) > slack

    return [mark for mark in marks if not is_cut_end(mark)]


def without_scraps(rows: list[list[Mark]], size: float) -> list[list[Mark]]:
    """Give the main row of a crop all that lies along it, and leave out rows of little ink."""
    if len(rows) < 2:
        return rows
    inks = [sum(mark.area * mark.peak for mark in row) for row in rows]
    main = rows[inks.index(max(inks))]
    middle = median(mark.y for mark in main)
    kept = []
    for row, ink in zip(rows, inks, strict=True):
        if row is not main and abs(median(mark.y for mark in row) - middle) < 0.8 * size:
            main += row
        elif row is main or (ink > 0.15 * max(inks) and typical_height(row) > 0.7 * size):
            kept.append(row)
    main.sort(key=lambda mark: mark.left)
    return kept


def without_dirt(row: list[Mark], size: float) -> list[Mark]:
    """Leave out the marks that are too faint or too fine for the pen that wrote those near them."""
    large = [is_character(mark, size) for mark in row]
    strong = 0.6 * max(mark.peak for mark in row)
    paper = max(mark.paper for mark in row)
    kept = []
    for index, mark in enumerate(row):
        if not (large[index] and mark.peak >= strong and mark.paper >= 0.85 * paper):
            around = range(max(0, index - 6), min(len(row), index + 7))
            near = [row[at] for at in around if large[at] and at != index]
            near = [other for other in near if other.gap(mark) < 4 * size]
            if near and not (_is_written if large[index] else _is_sign)(mark, near, size):
                continue
        kept.append(mark)
    return kept


def _is_written(mark: Mark, near: list[Mark], size: float) -> bool:
    dim = mark.paper < 0.85 * min(other.paper for other in near)
    if mark.peak >= (0.7 if dim else _FAINT) * max(other.peak for other in near):
        return True
    # A faint number beside a dark one has company, and room; a smudge has neither.
    company = any(
        other.gap(mark) < 0.6 * size and abs(other.y - mark.y) < 0.4 * size
        for other in near
        if 0.6 < other.peak / mark.peak < 1.7
    )
    room = all(other.gap(mark) > 0.7 * size for other in near if other.peak > 2.5 * mark.peak)
    # So has a digit written as the pen ran dry, in its place between two others.
    between = min(other.x for other in near) < mark.x < max(other.x for other in near)
    clear = mark.peak > max(0.5 * CLEAR * mark.noise, 0.2 * max(other.peak for other in near))
    return (company and room) or (between and clear and min(map(mark.gap, near)) > 0.05 * size)


def _is_sign(mark: Mark, near: list[Mark], size: float) -> bool:
    closest = min(near, key=mark.gap)
    if mark.width > max(0.3 * size, 2 * mark.height) and abs(mark.y - closest.y) < 0.3 * size:
        # A dash is made quickly, and so is often lighter than the digits.
        return mark.peak >= 0.22 * closest.peak
    pen = median(other.peak for other in near)
    stroke = min(0.1 * size, closest.area / (2.2 * closest.height + closest.width))
    return mark.peak >= 0.42 * pen and mark.area >= 0.55 * stroke**2
