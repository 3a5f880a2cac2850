"""Decides which way up a page is, from how well it reads each way."""

from collections.abc import Callable

from msgspec.structs import replace

from inkdigit_engine.reading_result import PageReading
from inkdigit_engine.result import Status

_CLEAR = 0.9


def upright(read: Callable[[int], PageReading], turns: tuple[int, ...]) -> PageReading:
    """Return the page read as it lies, unless one of the `turns` reads far better."""
    lying = read(0)
    clear, count = _evidence(lying)
    if clear >= 0.75 * count and (count == 0 or _longest(lying) > 1 or count == 1):
        return lying
    best, most = lying, clear
    for degrees in turns:
        turned = read(degrees)
        if (evidence := _evidence(turned))[0] > most:
            best, most = turned, evidence[0]
            if most >= 0.85 * evidence[1] and most >= 2 * clear + 3:
                break
    if most >= 1.4 * clear + 2.5 and most >= 0.5 * _evidence(best)[1]:
        return best
    return _doubted(lying) if most >= 1.1 * clear + 1 else lying


def _evidence(page: PageReading) -> tuple[float, int]:
    """Return how many clear digits the page has, and how many characters of any kind."""
    clear, count = 0.0, 0
    for row in page.rows:
        for number in row.numbers:
            digits = [each for each in number.characters if each.text.isalnum()]
            count += len(digits) + number.text.count("?") or max(
                1, number.box.width // number.box.height
            )
            # A row lying on its side reads as a column of lone characters.
            weight = 1 if len(digits) > 1 else 0.7
            clear += weight * sum(each.confidence >= _CLEAR for each in digits)
    return clear, count


def _longest(page: PageReading) -> int:
    return max((len(number.text) for row in page.rows for number in row.numbers), default=0)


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
