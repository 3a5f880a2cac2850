"""Tells the kinds of dataset apart."""

from dataclasses import replace
from pathlib import Path

from inkdigit_engine.decode.formats import SUFFIXES
from inkdigit_engine.model_file import Source
from inkdigit_engine.shell.walk import is_hidden
from inkdigit_training.datasets.dataset import Dataset
from inkdigit_training.datasets.downloads import fetch, holds
from inkdigit_training.datasets.folders import name_of, read_label_folders, top_folders
from inkdigit_training.datasets.idx_files import is_idx_images, read_idx_files
from inkdigit_training.datasets.labels_file import TABLE_SUFFIXES, read_labels_file
from inkdigit_training.datasets.listing import Listing, list_images
from inkdigit_training.datasets.packed import MANIFEST, read_packed
from inkdigit_training.datasets.published import FILES, PUBLISHED, Published
from inkdigit_training.errors import DataError

_WORKBOOK_SUFFIXES = (".xlsx", ".xls", ".ods", ".numbers")
_WAYS_TO_LABEL = "Put each label's images in a folder named for it, or list them in a labels.csv."


def open_dataset(source: str | Path) -> Dataset:
    """Return the dataset at a path, or `mnist` or `bhdd` if nothing here has that name.

    No photo is decoded yet. Raises DataError.
    """
    path = Path(source)
    try:
        dataset = _open(path)
    except OSError as error:
        raise DataError(f"{error.filename or path}: {error.strerror}.") from None
    if not dataset.samples:
        first = "".join(f" Skipped {item.name}: {item.reason}" for item in dataset.skipped[:1])
        raise DataError(f"{path}: it holds no labelled images.{first} {_WAYS_TO_LABEL}")
    return replace(dataset, sources=dataset.sources or (Source(dataset.name),))


def open_published(published: Published) -> Dataset:
    folder = fetch(published)
    return _credited(published, [folder / file for file in FILES if "images" in file])


def _open(path: Path) -> Dataset:
    if path.is_dir():
        return _open_folder(path)
    if not path.exists():
        if published := PUBLISHED.get(str(path).lower()):
            return open_published(published)
        raise DataError(
            f"{path}: there is no such file or folder. By name there are {', '.join(PUBLISHED)}."
        )
    suffix = path.suffix.lower()
    if is_idx_images(path):
        return _open_idx(path.parent, [path])
    if suffix in TABLE_SUFFIXES:
        return read_labels_file(path)
    if suffix in _WORKBOOK_SUFFIXES:
        raise DataError(f"{path}: workbooks are not read. Save the sheet as CSV UTF-8.")
    if suffix in SUFFIXES:
        raise DataError(f"{path}: one image is not a dataset. {_WAYS_TO_LABEL}")
    with path.open("rb") as file:
        if file.read(2) != b"PK":
            raise DataError(f"{path}: not a labels file, a packed file or an IDX file of images.")
    return read_packed(path)


def _open_folder(folder: Path) -> Dataset:
    if (folder / MANIFEST).is_file():
        return read_packed(folder)
    files = sorted(path for path in folder.iterdir() if not is_hidden(path.name))
    if idx := list(filter(is_idx_images, files)):
        return _open_idx(folder, idx)
    listing = list_images(folder)
    if table := _labels_file(folder, files, listing):
        return read_labels_file(table, listing)
    return read_label_folders(folder, listing)


def _labels_file(folder: Path, files: list[Path], listing: Listing) -> Path | None:
    """Return the table that labels this folder. Label folders outrank one with another name."""
    for suffixes in (TABLE_SUFFIXES, _WORKBOOK_SUFFIXES):
        tables = [path for path in files if path.suffix.lower() in suffixes and path.is_file()]
        found = [path for path in tables if path.stem.lower() == "labels"]
        found = found or [path for path in tables if "label" in path.stem.lower()]
        if len(top_folders(listing)) < 2:
            found = found or [path for path in tables if path.suffix.lower() != ".txt"]
        if found and suffixes is _WORKBOOK_SUFFIXES:
            raise DataError(f"{found[0]}: workbooks are not read. Save the sheet as CSV UTF-8.")
        if len(found) > 1:
            names = " and ".join(path.name for path in found)
            raise DataError(f"{folder}: {names} could each hold the labels. Give the one to use.")
        if found:
            return found[0]
    return None


def _open_idx(folder: Path, files: list[Path]) -> Dataset:
    # A copy that was downloaded by hand keeps its credit and its script.
    for published in PUBLISHED.values():
        if all(path.name.removesuffix(".gz") + ".gz" in FILES for path in files) and all(
            holds(folder, published, file) for file in FILES
        ):
            return _credited(published, files)
    return read_idx_files(name_of(folder), files)


def _credited(published: Published, files: list[Path]) -> Dataset:
    dataset = read_idx_files(published.source.name, files, published.labels)
    return replace(dataset, sources=(published.source,))
