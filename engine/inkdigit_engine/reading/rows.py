"""Chains marks into rows, which may slope and bend."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from statistics import median

from msgspec.structs import replace

from inkdigit_engine.reading.marks import Mark
from inkdigit_engine.reading.survey import typical_height

_LEAST_HEIGHT = 7


def is_character(mark: Mark, size: float) -> bool:
    """Return whether a mark is more than a point, a comma, a dash or a piece of a stroke."""
    return mark.height >= 0.55 * size or min(mark.height / 0.34, mark.width / 0.23) >= size


def find_rows(marks: list[Mark], size: float) -> list[list[Mark]]:
    """Return the rows from the top, each from the left. Specks far from any row are left out."""
    rows, strays = _rows(marks, size)
    if small := [mark for mark in strays if mark.height >= max(_LEAST_HEIGHT, 0.2 * size)]:
        # Smaller writing is told from dirt by standing close together.
        small_size = typical_height(small)
        for row in _rows(strays, small_size)[0]:
            characters = [mark for mark in row if is_character(mark, small_size)]
            if len(characters) >= 2 and characters[0].gap(characters[1]) < small_size:
                rows.append(row)
    return sorted(rows, key=lambda row: median(mark.y for mark in row))


def _rows(marks: list[Mark], size: float) -> tuple[list[list[Mark]], list[Mark]]:
    characters = _parted([mark for mark in marks if is_character(mark, size)], size)
    characters.sort(key=lambda mark: mark.x)
    chains = [[mark] for mark in characters]
    owners = list(range(len(characters)))
    members = [[index] for index in owners]
    for _, one, other in sorted(_links(characters, size)):
        kept, added = sorted((owners[one], owners[other]), key=lambda at: -len(chains[at]))
        if kept != added and not _stacked(chains[kept], chains[added], size):
            chains[kept] = sorted(chains[kept] + chains[added], key=lambda mark: mark.x)
            members[kept] += members[added]
            for index in members[added]:
                owners[index] = kept
            chains[added] = []

    strays = []
    bands = _bands(characters, size)
    for mark in marks:
        if not is_character(mark, size):
            near = [(_distance(mark, characters[at], size), at) for at in _near(bands, mark, size)]
            distance, nearest = min(near, default=(2, 0))
            (chains[owners[nearest]] if distance <= 1 else strays).append(mark)
    return [sorted(chain, key=lambda mark: mark.left) for chain in chains if chain], strays


def _bands(characters: list[Mark], size: float) -> dict[int, list[tuple[float, int]]]:
    bands = defaultdict(list)
    for index, mark in enumerate(characters):
        bands[int(2 * mark.y / size)].append((mark.x, index))
    return {band: sorted(entries) for band, entries in bands.items()}


def _near(bands: dict[int, list[tuple[float, int]]], mark: Mark, size: float) -> Iterator[int]:
    """Yield the nearest characters on either side of `mark`, at each height near its own."""
    middle, reach = int(2 * mark.y / size), max(3, int(1.5 * mark.height / size))
    for band in range(middle - reach, middle + reach + 1):
        if entries := bands.get(band):
            place = bisect_left(entries, (mark.x, 0))
            for _, index in entries[max(0, place - 2) : place + 3]:
                yield index


def _links(characters: list[Mark], size: float) -> Iterator[tuple[float, int, int]]:
    """Yield the pairs that could be neighbours in a row, each after how unlikely that is."""
    bands = _bands(characters, size)
    for one, mark in enumerate(characters):
        for other in _near(bands, mark, size):
            if other > one:
                height = max(mark.height, characters[other].height, size)
                gap = max(0, mark.gap(characters[other])) / height
                rise = abs(mark.y - characters[other].y) / height
                # Over a few characters' distance a hand drifts; a jump across the page is a new line.
                if rise <= (min(0.62 + 0.5 * gap, 1.45) if gap < 5 else 0.9):
                    yield gap + 6 * rise**2, one, other


def _stacked(chain: list[Mark], others: list[Mark], size: float) -> bool:
    """Return whether one chain runs above the other, so that they can't be one row."""
    for mark in others:
        place = bisect_left(chain, mark.x, key=lambda each: each.x)
        for near in chain[max(0, place - 1) : place + 1]:
            height = max(near.height, mark.height, size)
            apart = abs(near.y - mark.y) > 0.85 * height + 0.6 * max(0, near.gap(mark))
            if apart and near.gap(mark) < 1.5 * height:
                return True
    return False


def _distance(mark: Mark, character: Mark, size: float) -> float:
    """Return how far a small mark is from a character, where 1 is too far to belong to its row."""
    height = max(character.height, size)
    gap = max(0, mark.gap(character)) / height
    large = min(mark.width, mark.height) >= 0.2 * size and mark.height >= 0.27 * size
    # Points and commas hang low.
    rise = abs(mark.y - character.y - 0.15 * height) / height
    return max(gap / (4 if large else 1.3), rise / (0.85 + 0.2 * gap * large))


def _parted(characters: list[Mark], size: float) -> list[Mark]:
    """Cut in two each mark that is a character of one row touching a character of the next."""
    usual = sorted((mark for mark in characters if mark.height <= 1.7 * size), key=lambda m: m.y)
    parts = list(usual)
    for mark in characters:
        if mark.height > 1.7 * size:
            first = bisect_left(usual, mark.top, key=lambda each: each.y)
            last = bisect_right(usual, mark.bottom, key=lambda each: each.y)
            beside = [
                other.y
                for other in usual[first:last]
                if -0.3 * size < other.gap(mark) < 1.5 * size and other.height > 0.7 * size
            ]
            if beside and beside[-1] - beside[0] > 0.9 * size and mark.height < 3.2 * size:
                cut = round((beside[0] + beside[-1]) / 2)
                parts += [replace(mark, bottom=cut), replace(mark, top=cut)]
            else:
                parts.append(mark)
    return parts
