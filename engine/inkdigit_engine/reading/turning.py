"""Decides which way up a page is, from how well it reads each way."""

from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from inkdigit_engine.reading.spelling import OTHER, SIGNS, is_digit
from inkdigit_engine.reading.view import SMALL_CROP
from inkdigit_engine.reading_result import PageReading
from inkdigit_engine.result import Status

_REVERSIBLE = "01689"
_NONSENSE = 0.03


class _Attempt(Struct, frozen=True):
    page: PageReading
    clear: float
    """Its digits, each counted by how clear it is."""
    digits: int
    characters: int
    """All that it has but signs, including what was rejected."""
    whole: float
    """Its digits, each counted by how clear its whole number is too."""

    @property
    def score(self) -> float:
        # Words on their side give many digits, but few good ones.
        return self.whole**3 / max(1, self.digits) ** 2


def upright(
    page: PageReading, read: Callable[[int], PageReading], printed: int | None
) -> PageReading:
    """Return the page as it lies, unless its print or a far better reading shows another way up."""
    if printed is not None:
        return _by_print(page, read(printed)) if printed else page
    # Nobody crops a column of sideways characters to a wide strip.
    sideways = page.width <= (1.2 if page.height <= SMALL_CROP else 1.8) * page.height
    if page.height <= SMALL_CROP and not sideways and _doubt(page) < 0.9:
        # A crop was made upright. Hurried writing is unclear either way up, and stays unsure.
        return page
    lying = _attempt(page, sideways)
    if _is_settled(lying, sideways):
        return _settled(page, read) if _is_snapshot_of_little(lying) else page
    turns = (180, 90, 270) if sideways else (180,)
    turned = [_attempt(read(degrees), sideways) for degrees in turns]
    best, second, *_ = sorted([lying, *turned], key=lambda attempt: -attempt.score)
    reads_well = best.clear >= 0.7 * best.digits and _shows_way_up(best.page)
    if reads_well and _beats(best.score, lying.score, margin=1.5):
        proven = best.score >= 4.5 and _beats(best.score, second.score, margin=0.5)
        return best.page if proven else _doubted(best.page)
    if _is_snapshot_of_little(lying) and _is_clearer(turned[0].page, page):
        return _doubted(turned[0].page)
    share = lying.clear / max(1, lying.characters)
    cleaner = any(each.clear >= max(2.5, (share + 0.4) * each.characters) for each in turned)
    return _doubted(page) if cleaner or _beats(best.score, lying.score, margin=0.4) else page


def _by_print(lying: PageReading, turned: PageReading) -> PageReading:
    # The print may be a newspaper under the sheet.
    score, other = (_attempt(page, sideways=True).score for page in (lying, turned))
    return _doubted(lying) if _beats(score, other, margin=1.5) else turned


def _is_snapshot_of_little(lying: _Attempt) -> bool:
    """Return whether a few doubtful digits are all that a page has. A crop was made upright."""
    page = lying.page
    tallest = max((row.box.height for row in page.rows), default=page.height)
    return 1 < lying.digits < 10 and _doubt(page) > 0.01 and 3 * tallest < page.height


def _settled(page: PageReading, read: Callable[[int], PageReading]) -> PageReading:
    other = read(180)
    if _is_clearer(other, page):
        return _doubted(other)
    # `68` is `89` the other way up.
    rival = other.text != page.text and 10 * _doubt(other) < _doubt(page)
    return _doubted(page) if rival else page


def _is_clearer(turned: PageReading, lying: PageReading) -> bool:
    whole = sum(map(is_digit, turned.text)) >= 0.7 * sum(map(is_digit, lying.text))
    better = lying.status is not Status.SURE and 8 * _doubt(turned) < _doubt(lying)
    return whole and better and _shows_way_up(turned)


def _doubt(page: PageReading) -> float:
    return 1 if OTHER in page.text else 1 - (page.confidence or 0)


def _shows_way_up(page: PageReading) -> bool:
    """Return whether a page has a clear digit that would be none the other way up."""
    return page.rotation != 180 or any(
        is_digit(each.text) and each.text not in _REVERSIBLE and each.confidence > 0.9
        for row in page.rows
        for number in row.numbers
        for each in number.characters
    )


def _is_settled(lying: _Attempt, sideways: bool) -> bool:
    """Return whether it is not worth trying the page another way up."""
    lengths = [len(number.text) for row in lying.page.rows for number in row.numbers]
    if sideways and lengths and max(lengths) <= 2:
        # Sideways characters run together, so there may be more of them than it seems.
        return not _beats(lying.characters + 3, lying.clear, margin=1.5)
    plain = lying.digits >= 10 and lying.clear > 0.92 * sum(map(is_digit, lying.page.text))
    return plain or not _beats(lying.characters, lying.clear, margin=1.5)


def _beats(score: float, other: float, margin: float) -> bool:
    # Upside down, 0, 1, 6, 8 and 9 are still digits, so the better side can't be asked for double.
    return 0.85 * score >= other + margin


def _attempt(page: PageReading, sideways: bool) -> _Attempt:
    clear, digits, characters, whole = 0.0, 0, 0, 0.0
    for row in page.rows:
        # A row that lies on its side reads as a column of lone, wide characters.
        weight = 0.8 if sum(len(number.characters) for number in row.numbers) == 1 else 1
        for number in row.numbers:
            own = [each for each in number.characters if each.text not in SIGNS]
            characters += len(own) or max(1, number.box.width // number.box.height)
            if number.confidence < _NONSENSE or (len(own) > 4 and len(set(number.text)) == 1):
                # Lines of print on their side are read as a run of ones.
                continue
            for each in own:
                if is_digit(each.text):
                    wide = sideways and each.box.width > 1.1 * each.box.height
                    share = weight * each.confidence * (0.4 if wide else 1)
                    clear += share * each.confidence
                    whole += share * number.confidence
                    digits += 1
    return _Attempt(page, clear, digits, characters, whole)


def _doubted(page: PageReading) -> PageReading:
    def unsure(status: Status) -> Status:
        return Status.UNSURE if status is Status.SURE else status

    rows = [
        replace(
            row,
            status=unsure(row.status),
            numbers=tuple(replace(number, status=unsure(number.status)) for number in row.numbers),
        )
        for row in page.rows
    ]
    return replace(page, status=unsure(page.status), rows=tuple(rows))
