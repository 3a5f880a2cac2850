"""Scores and times inkdigit, PP-OCRv6, Tesseract and the `bhdr` recipe on the same images.

python -m benchmarks.accuracy --data DATA [--readers '*' --ppocr VENV]

DATA holds `evaluate-only/<set>/<label>/<file>`, `trainable/mnist` and `trainable/pendigits`.
"""

from collections.abc import Callable, Iterator
from pathlib import Path

import click
import cv2

from benchmarks.accuracy import ocr, readers
from benchmarks.accuracy.readers import Reader
from benchmarks.accuracy.rows import Row, sections
from benchmarks.accuracy.scoring import Score, score
from benchmarks.choosing import chosen
from benchmarks.peers.cache import CACHE_OPTION, baseline_network
from benchmarks.peers.images import DATA_OPTION, FOLDER
from inkdigit_training.evaluation.wording import interval, percent

_OF_DIGITS = ["Right", "Share (95% interval)", "Sure", "Sure but wrong", "ms an image"]
_OF_OTHERS = ["Sure", "Share (95% interval)", "ms an image"]


def table(
    rows: list[Row], racing: dict[str, Reader], limit: int | None, of_digits: bool
) -> Iterator[list[str]]:
    heads = ["Script", "Images", "Reader", *(_OF_DIGITS if of_digits else _OF_OTHERS)]
    yield heads
    yield ["---"] * len(heads)
    for row in rows:
        samples = row.samples(limit)
        for name, reader in racing.items():
            if read := reader(row.script, row.whole_numbers):
                read([samples[0].image])  # A first call allocates and imports.
                yield [f"`{row.script}`", row.name, name, *_cells(score(read, samples), of_digits)]


def _cells(scored: Score, of_digits: bool) -> list[str]:
    share = scored.right if of_digits else scored.sure
    counts = [f"{share.count:,} of {share.total:,}", f"{percent(share.share)} ({interval(share)})"]
    sureness = [percent(scored.sure.share, 1), str(scored.sure_but_wrong)] if of_digits else []
    return [*counts, *sureness, f"{1000 * scored.seconds:.3g}"]


@click.command(help=__doc__)
@DATA_OPTION
@click.option("--sections", "wanted", default="*", help=f"Of {', '.join(sections(Path()))}.")
@click.option(
    "--readers",
    "names",
    default="inkdigit",
    help="Or ppocr, ppocr-unpadded, tesseract, bhdr; '*' is all.",
)
@click.option("--limit", type=click.IntRange(1), help="Images a row, spread over its set.")
@click.option("--models", type=FOLDER, help="Its files replace the built-in models of their names.")
@click.option("--ppocr", type=FOLDER, help="A virtual environment with `rapidocr` 3.10.")
@CACHE_OPTION
def main(
    data: Path,
    wanted: str,
    names: str,
    limit: int | None,
    models: Path | None,
    ppocr: Path | None,
    cache: Path,
) -> None:
    cv2.setNumThreads(1)
    makers: dict[str, Callable[[], Reader]] = {
        "inkdigit": lambda: readers.inkdigit(models),
        "ppocr": lambda: ocr.ppocr(ppocr, padded=True),
        "ppocr-unpadded": lambda: ocr.ppocr(ppocr, padded=False),
        "tesseract": ocr.tesseract,
        "bhdr": lambda: readers.bhdr(baseline_network(cache, data)),
    }
    racing = {name: makers[name]() for name in chosen(names, list(makers))}
    tables = sections(data)
    for name in chosen(wanted, list(tables)):
        click.echo(f"## {name.capitalize()}\n")
        for cells in table(tables[name], racing, limit, of_digits=name != "others"):
            click.echo(f"| {' | '.join(cells)} |")
        click.echo()


if __name__ == "__main__":
    main()
