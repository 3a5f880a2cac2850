"""Tells the kinds of dataset apart."""

from dataclasses import replace
from pathlib import Path

from inkdigit_engine.model_file import Source
from inkdigit_training.datasets.dataset import Dataset
from inkdigit_training.datasets.folders import read_label_folders
from inkdigit_training.datasets.idx_files import is_idx_images, read_idx_files
from inkdigit_training.errors import DataError


def open_dataset(source: str | Path) -> Dataset:
    """Return the dataset at a path, or `mnist` or `bhdd`. No image is decoded yet."""
    path = Path(source)
    if not path.is_dir():
        raise DataError(f"{path}: there is no such folder.")
    if files := list(filter(is_idx_images, path.iterdir())):
        dataset = read_idx_files(path.resolve().name, files)
    else:
        dataset = read_label_folders(path)
    if not dataset.samples:
        raise DataError(f"{path}: it holds no labelled images.")
    return replace(dataset, sources=dataset.sources or (Source(dataset.name),))
