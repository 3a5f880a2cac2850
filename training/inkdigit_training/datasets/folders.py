"""A folder for each label."""

import os
from pathlib import Path

from inkdigit_engine.decode.formats import SUFFIXES
from inkdigit_training.datasets.dataset import Dataset, Sample, Skipped
from inkdigit_training.datasets.labels import tidy


def read_label_folders(root: Path) -> Dataset:
    names, skipped = list_images(root)
    samples = []
    for name in names:
        label, in_folder, _ = name.partition("/")
        if in_folder:
            samples.append(Sample(name, tidy(label), root / name))
        else:
            skipped.append(Skipped(name, "It is not in a label's folder."))
    return Dataset(root.resolve().name, tuple(samples), skipped=tuple(skipped))


def list_images(root: Path) -> tuple[list[str], list[Skipped]]:
    names, skipped = [], []
    for folder, _, files in os.walk(root):
        for file in files:
            name = Path(folder, file).relative_to(root).as_posix()
            if not file.startswith(".") and Path(file).suffix.lower() in SUFFIXES:
                names.append(name)
            else:
                skipped.append(Skipped(name, "It is not an image."))
    return sorted(names), skipped
