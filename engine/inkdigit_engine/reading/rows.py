"""Chains marks into rows, which may slope and bend."""

from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Iterator
from statistics import median
from typing import TypeAlias

from msgspec.structs import replace

from inkdigit_engine.reading.marks import LEAST_HEIGHT, Mark, is_character, typical_height

_Bands: TypeAlias = dict[int, list[tuple[float, int]]]
"""For each level strip of the page, half a character high: its characters' columns and indices."""


def find_rows(marks: list[Mark], size: float) -> list[list[Mark]]:
    """Return the rows from the top, each from the left. Specks far from any row are left out."""
    rows, strays = _rows(marks, size)
    if small := [mark for mark in strays if mark.height >= max(LEAST_HEIGHT, 0.2 * size)]:
        # Smaller writing is told from dirt by standing close together.
        small_size = typical_height(small)
        for row in _rows(strays, small_size)[0]:
            characters = [mark for mark in row if is_character(mark, small_size)]
            if len(characters) >= 2 and characters[0].gap(characters[1]) < small_size:
                home = next((other for other in rows if _in_line(row, other)), None)
                if home is None:
                    rows.append(row)
                else:
                    home[:] = sorted(home + row, key=lambda mark: mark.left)
    return sorted(rows, key=lambda row: median(mark.y for mark in row))


def _in_line(small: list[Mark], row: list[Mark]) -> bool:
    middle = small[len(small) // 2]
    beside = max(sorted(row, key=middle.gap)[:4], key=lambda mark: mark.height)
    return beside.top <= middle.y <= beside.bottom


def _rows(marks: list[Mark], size: float) -> tuple[list[list[Mark]], list[Mark]]:
    """Return the rows, and the small marks that belong to none."""
    characters = _parted([mark for mark in marks if is_character(mark, size)], size)
    characters.sort(key=lambda mark: mark.x)
    if len(characters) == len(marks) and _is_level(characters, size):
        return [sorted(characters, key=lambda mark: mark.left)], []
    bands = _bands(characters, size)
    owners = _owners(characters, bands, size)
    rows = defaultdict(list)
    for mark, owner in zip(characters, owners, strict=True):
        rows[owner].append(mark)
    strays: list[Mark] = []
    for mark in marks:
        if not is_character(mark, size):
            near = [(_distance(mark, characters[at], size), at) for at in _near(bands, mark, size)]
            distance, nearest = min(near, default=(2, 0))
            (rows[owners[nearest]] if distance <= 1 else strays).append(mark)
    return [sorted(row, key=lambda mark: mark.left) for row in rows.values()], strays


def _is_level(characters: list[Mark], size: float) -> bool:
    middles = [mark.y for mark in characters]
    return bool(middles) and max(middles) - min(middles) <= 0.6 * size


def _owners(characters: list[Mark], bands: _Bands, size: float) -> list[int]:
    """Return a number for each character's row. The likeliest neighbours are joined first."""
    if not characters or _is_level(characters, size):
        return [0] * len(characters)
    owners = list(range(len(characters)))
    chains = [[index] for index in owners]
    for _, one, other in sorted(_links(characters, bands, size)):
        kept, added = owners[one], owners[other]
        if len(chains[kept]) < len(chains[added]):
            kept, added = added, kept
        if kept != added and not _stacked(characters, chains[kept], chains[added], size):
            for index in chains[added]:
                owners[index] = kept
                insort(chains[kept], index)
    return owners


def _bands(characters: list[Mark], size: float) -> _Bands:
    bands = defaultdict(list)
    for index, mark in enumerate(characters):
        bands[int(2 * mark.y / size)].append((mark.x, index))
    return {band: sorted(entries) for band, entries in bands.items()}


def _near(bands: _Bands, mark: Mark, size: float) -> Iterator[int]:
    """Yield the nearest characters on either side of `mark`, at each height near its own."""
    middle, reach = int(2 * mark.y / size), max(3, int(1.5 * mark.height / size))
    for band in range(middle - reach, middle + reach + 1):
        if entries := bands.get(band):
            place = bisect_left(entries, (mark.x, 0))
            for _, index in entries[max(0, place - 2) : place + 3]:
                yield index


def _links(characters: list[Mark], bands: _Bands, size: float) -> Iterator[tuple[float, int, int]]:
    """Yield the pairs that could be neighbours in a row, each after how unlikely that is."""
    for one, mark in enumerate(characters):
        for other in _near(bands, mark, size):
            if other > one:
                height = max(mark.height, characters[other].height, size)
                gap = max(0, mark.gap(characters[other])) / height
                rise = abs(mark.y - characters[other].y) / height
                # A hand drifts over a few characters, but a step across the page is a new line.
                if rise <= (min(0.62 + 0.5 * gap, 1.45) if gap < 5 else 0.9):
                    yield gap + 6 * rise**2, one, other


def _stacked(characters: list[Mark], chain: list[int], others: list[int], size: float) -> bool:
    """Return whether one chain runs above the other, so that they can't be one row."""
    for index in others:
        mark, place = characters[index], bisect_left(chain, index)
        for near in (characters[at] for at in chain[max(0, place - 1) : place + 1]):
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
    if all(mark.height <= 1.7 * size for mark in characters):
        return characters
    usual = sorted((mark for mark in characters if mark.height <= 1.7 * size), key=lambda m: m.y)
    parts = list(usual)
    for mark in characters:
        if mark.height > 1.7 * size:
            first = bisect_left(usual, float(mark.top), key=lambda each: each.y)
            last = bisect_right(usual, float(mark.bottom), key=lambda each: each.y)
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
