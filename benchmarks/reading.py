"""Scores and times the reading of whole numbers, rows and sheets, on one core.

python -m benchmarks.reading --data DATA [--ppocr VENV] [--only accuracy|speed]

DATA holds `evaluate-only/` and `trainable/`. VENV is a virtual environment with `rapidocr` 3.10.
"""

import statistics
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import click
import cv2
import numpy as np

from benchmarks import composed_writing as composed
from benchmarks.accuracy import ocr
from benchmarks.accuracy.readers import digits_of
from benchmarks.accuracy.sets import real
from inkdigit_engine.catalog import Catalog
from inkdigit_engine.decode import ImageSource
from inkdigit_engine.reading.reader import Reader
from inkdigit_engine.result import Status
from inkdigit_training.evaluation import share_of
from inkdigit_training.evaluation.wording import interval, percent
from tests.engine.reading import papers
from tests.scenery import shot

Samples = Iterable[tuple[ImageSource, str]]
DIGITS = "0123456789"


def row(name: str, right: int, total: int, rest: str = "- | -") -> str:
    share = share_of(right, total)
    return (
        f"| {name} | {right:,} of {total:,} | "
        f"{percent(share.share, 1)} ({interval(share, 1)}) | {rest} |"
    )


def numbers_row(name: str, reader: Reader, samples: Samples, exact: bool = False) -> str:
    images, texts = zip(*samples, strict=True)
    readings = reader.read(images)
    right = [
        (reading.ascii if exact else digits_of(reading.ascii)) == text
        for reading, text in zip(readings, texts, strict=True)
    ]
    sure = [ok for ok, each in zip(right, readings, strict=True) if each.status == Status.SURE]
    rest = f"{percent(len(sure) / len(right), 1)} | {sure.count(False)}"
    return row(name, sum(right), len(right), rest)


def edits(wanted: str, found: str) -> int:
    """Return Levenshtein's distance. difflib would pair a row with any other row like it."""
    costs = list(range(len(found) + 1))
    for row, one in enumerate(wanted, 1):
        above, costs = costs, [row]
        for column, other in enumerate(found):
            costs.append(min(above[column] + (one != other), above[column + 1] + 1, costs[-1] + 1))
    return costs[-1]


def sheet_rows(name: str, reader: Reader, samples: Samples) -> Iterator[str]:
    """A missing, wrong or extra digit each costs one."""
    whole = sheets = right = total = 0
    for image, text in samples:
        wanted, found = text.split("\n"), reader.read([image])[0].ascii.splitlines()
        sheets, whole = sheets + 1, whole + (len(found) == len(wanted))
        wrong = edits(text, "\n".join(map(digits_of, found)))
        total += len(digits_of(text))
        right += max(0, len(digits_of(text)) - wrong)
    yield row(f"{name}: with every row, and no other", whole, sheets)
    yield row(f"{name}: digits", right, total)


def accuracy(catalog: Catalog, data: Path) -> Iterator[str]:
    latin, burmese, rng = catalog.reader("latin"), catalog.reader("burmese"), np.random.default_rng
    yield "| Set | Right | Share (95% interval) | Sure | Sure but wrong |"
    yield "| --- " * 5 + "|"
    for name in ("cheques", "latin-numbers"):
        yield numbers_row(f"`{name}`", latin, real(data, name))
    for name, hands in (("MNIST", composed.mnist_hands), ("pendigits", composed.pendigits_hands)):
        lines = composed.signed_lines(data, hands(data), 400, rng(0))
        yield numbers_row(f"Lines with signs, {name} test writers: exact", latin, lines, True)
    yield numbers_row("`burmese-rows`", burmese, real(data, "burmese-rows"))
    photos = composed.burmese_hands(data)
    yield numbers_row("Shuffled Burmese rows", burmese, composed.shuffled(photos, 1, 200, rng(0)))
    sheets = [(image, "\n".join([DIGITS] * 10)) for image, _ in real(data, "burmese-sheets")]
    yield from sheet_rows("`burmese-sheets`", burmese, sheets)
    yield from sheet_rows("Shuffled sheets", burmese, composed.shuffled(photos, 10, 10, rng(1)))


def timed(read: Callable[[bytes], str], image: bytes) -> tuple[float, str]:
    start = time.perf_counter()
    text = read(image)
    return time.perf_counter() - start, text


def photo_of_a_page() -> tuple[bytes, str]:
    """Return a 12 MP JPEG of 100 digits, tilted, and lit from one side."""
    rng = np.random.default_rng(0)
    marks, text = papers.sheet(
        papers.drawn, rng, rows=10, height=120, gap=0.9, text=lambda rng: papers.number(rng, 10, 10)
    )
    marks = papers.tilted(cv2.resize(marks, (3000, 4000)), 4)
    photo = shot(marks, rng, np.linspace(1, 0.6, 3000, dtype=np.float32)[None])
    return cv2.imencode(".jpg", photo, [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes(), text


def speed(catalog: Catalog, data: Path, ppocr: Path | None) -> Iterator[str]:
    reader = catalog.reader("latin")
    readers: dict[str, Callable[[bytes], str]] = {
        "inkdigit": lambda image: reader.read([image])[0].ascii
    }
    if ppocr and (peer := ocr.ppocr(ppocr, padded=False)("latin", True)):
        readers["PP-OCRv6 small"] = lambda image: peer([image])[0].digits
    cheques = real(data, "cheques")
    runs: dict[str, list[tuple[float, str]]] = {name: [] for name in readers}
    # Taking turns gives both the same machine, whatever else it is doing.
    for start in range(0, len(cheques), 50):
        for name, read in readers.items():
            read(cheques[0][0])
            runs[name] += [timed(read, image) for image, _ in cheques[start : start + 50]]
    yield "| Reader | A cheque amount, from its JPEG (mean) | Right |"
    yield "| --- " * 3 + "|"
    for name, results in runs.items():
        seconds, texts = zip(*results, strict=True)
        right = sum(
            digits_of(text) == label for text, (_, label) in zip(texts, cheques, strict=True)
        )
        yield f"| {name} | {1000 * statistics.mean(seconds):.2f} ms | {right} of {len(cheques)} |"

    photo, text = photo_of_a_page()
    seconds, texts = zip(*(timed(readers["inkdigit"], photo) for _ in range(5)), strict=True)
    right = sum(line in texts[0].split("\n") for line in text.split("\n"))
    yield (
        f"\nA 12 MP JPEG of 100 digits: median {statistics.median(seconds):.2f} s "
        f"({min(seconds):.2f} to {max(seconds):.2f}, 5 runs), {right} of 10 rows exact."
    )


@click.command(help=__doc__)
@click.option(
    "--data", required=True, type=click.Path(exists=True, file_okay=False, path_type=Path)
)
@click.option("--ppocr", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--only", type=click.Choice(["accuracy", "speed"]))
def main(data: Path, ppocr: Path | None, only: str | None) -> None:
    cv2.setNumThreads(1)
    catalog = Catalog()
    tables = {"accuracy": accuracy(catalog, data), "speed": speed(catalog, data, ppocr)}
    for name in [only] if only else tables:
        for line in tables[name]:
            click.echo(line)
        click.echo()


if __name__ == "__main__":
    main()
