"""A folder of images with a table that gives each one's label."""

import re
from pathlib import Path

from inkdigit_engine.shell.escaping import escape, escape_once
from inkdigit_engine.shell.labels import tidy
from inkdigit_training.datasets.dataset import Dataset, Sample, Skipped
from inkdigit_training.datasets.folders import name_of
from inkdigit_training.datasets.labels import whole_numbers
from inkdigit_training.datasets.listing import Listing, list_images
from inkdigit_training.datasets.locating import Locator, folded_name
from inkdigit_training.datasets.results_file import read_results
from inkdigit_training.datasets.tables import Row, Table, read_table, results_rows
from inkdigit_training.errors import DataError

TABLE_SUFFIXES = (".csv", ".tsv", ".txt")

# What spreadsheets and databases write for a missing value. `NA` and `-` can be real labels.
_MISSING = re.compile(r"|#?N/A|n/a|NaN|nan|NULL|null|#[A-Z/0]+[!?]")


def read_labels_file(path: Path, listing: Listing | None = None) -> Dataset:
    """With the `listing` of the file's folder, the images that it leaves out count as skipped."""
    root = path.parent.resolve()
    if (results := results_rows(path)) is not None:
        # A browser saves corrected results among the downloads, far from their images.
        return read_results(path, results, Locator(root, lambda: Listing([], []), anywhere=True))
    locator = Locator(root, lambda: listing or list_images(root))
    try:
        # A results file may lie in a home folder, which is far too much to list without need.
        table = read_table(path, lambda cell: bool(locator.find_as_written(cell)))
    except DataError:
        table = read_table(path, lambda cell: bool(locator.find(cell)))
    labels = whole_numbers(tidy(row.cell(table.label_column)) for row in table.rows)

    skipped = []
    listed: set[str] = set()
    lines: dict[Path, dict[str, int]] = {}
    for row, label in zip(table.rows, labels, strict=True):
        written = row.cell(table.file_column)
        found = locator.find(written) if written else []
        listed.update(folded_name(str(image)) for image in found)
        if fault := _fault(table, row, label, found):
            name = escape_once(written or path.name)
            skipped.append(Skipped(name, escape(f"{path.name}, line {row.line}: {fault}")))
        else:
            lines.setdefault(found[0], {}).setdefault(label, row.line)

    samples = []
    for image, said in lines.items():
        name = escape((image.relative_to(root) if root in image.parents else image).as_posix())
        if len(said) == 1:
            samples.append(Sample(name, next(iter(said)), image))
        else:
            claims = " but ".join(f"line {line} says {label}" for label, line in said.items())
            skipped.append(Skipped(name, f"{escape(path.name)}: {claims}. Keep one."))
    if listing:
        skipped += [item for item in listing.skipped if item.name != escape(path.name)]
        skipped += [
            Skipped(escape(name), f"It is not in {escape(path.name)}.")
            for name in listing.images
            if folded_name(str(root / name)) not in listed
        ]
    return Dataset(name_of(root), tuple(samples), skipped=tuple(skipped))


def _fault(table: Table, row: Row, label: str, found: list[Path]) -> str | None:
    if not found:
        return "there is no such image."
    if len(found) > 1:
        return f"{len(found)} images have this name. Write its folder and suffix too."
    if len(row.cells) > table.width:
        return "it has more cells than there are columns. Quote a cell that holds a separator."
    if _MISSING.fullmatch(label):
        return "it has no label."
    return None
