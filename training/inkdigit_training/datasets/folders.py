"""A folder for each label, perhaps inside `train` and `test`."""

from pathlib import Path

from inkdigit_engine.shell.escaping import escape
from inkdigit_engine.shell.labels import SPLIT_FOLDERS, TEST_FOLDERS, VALIDATION_FOLDERS, tidy
from inkdigit_training.datasets.dataset import Dataset, Sample, Skipped
from inkdigit_training.datasets.listing import Listing


def top_folders(listing: Listing) -> set[str]:
    return {name.partition("/")[0].lower() for name in listing.images if "/" in name}


def read_label_folders(root: Path, listing: Listing) -> Dataset:
    tops = top_folders(listing)
    depth = int(tops <= SPLIT_FOLDERS)
    held = (tops & TEST_FOLDERS or tops & VALIDATION_FOLDERS) if depth else set()
    samples: list[Sample] = []
    test: list[Sample] = []
    skipped = list(listing.skipped)
    for name in listing.images:
        *folders, _ = name.split("/")
        if len(folders) > depth:
            sample = Sample(escape(name), tidy(folders[depth]), root / name)
            (test if folders[0].lower() in held else samples).append(sample)
        else:
            skipped.append(Skipped(escape(name), "It is not in a label's folder."))
    if not samples:
        samples, test = test, []
    return Dataset(name_of(root), tuple(samples), tuple(test), skipped=tuple(skipped))


def name_of(folder: Path) -> str:
    return escape(folder.resolve().name)
