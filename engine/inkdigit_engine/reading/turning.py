"""Decides which way up a page is, from how well it reads each way."""

from collections.abc import Callable

from msgspec.structs import replace

from inkdigit_engine.reading.spelling import SIGNS, is_digit
from inkdigit_engine.reading_result import PageReading
from inkdigit_engine.result import Status


def upright(read: Callable[[int], PageReading]) -> PageReading:
    """Return the page read as it lies, unless another way up reads far better."""
    lying = read(0)
    # Nobody crops a column of sideways characters to a wide strip.
    sideways = lying.width <= 1.8 * lying.height
    clear, count = _evidence(lying, sideways)
    share = clear / max(1, count)
    lengths = [len(number.text) for row in lying.rows for number in row.numbers]
    if sideways and lengths and max(lengths) <= 2:
        # Sideways characters run together, so there may be more of them than it seems.
        count += 3
    tried, cleaner = [(clear, lying)], False
    for degrees in (180, 90, 270) if sideways else (180,):
        # Even if all of it were clear that way up, it would not be enough.
        if not _beats(count, clear, margin=1.5):
            break
        turned = read(degrees)
        its_clear, its_count = _evidence(turned, sideways)
        if its_clear >= 0.15 * its_count:
            tried.append((its_clear, turned))
            cleaner |= its_clear >= max(2.5, (share + 0.4) * its_count)
    (most, best), *others = sorted(tried, key=lambda entry: -entry[0])
    if _beats(most, clear, margin=1.5):
        return best if _beats(most, others[0][0], margin=0.5) else _doubted(best)
    return _doubted(lying) if cleaner or _beats(most, clear, margin=0.4) else lying


def _beats(clear: float, other: float, margin: float) -> bool:
    # Upside down, 0, 1, 6, 8 and 9 are still digits, so the better side wins by less than half.
    return 0.87 * clear >= other + margin


def _evidence(page: PageReading, sideways: bool) -> tuple[float, int]:
    """Return how many clear digits the page has, and how many characters of any kind but signs."""
    clear, count = 0.0, 0
    for row in page.rows:
        lone = sum(len(number.characters) for number in row.numbers) == 1
        for number in row.numbers:
            own = [each for each in number.characters if each.text not in SIGNS]
            count += len(own) or max(1, number.box.width // number.box.height)
            digits = sum(
                each.confidence**2
                * (0.35 if sideways and each.box.width > 1.1 * each.box.height else 1)
                for each in own
                if is_digit(each.text)
            )
            # A row that lies on its side reads as a column of lone, wide characters.
            clear += 0.75 * digits if lone else digits
    return clear, count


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
