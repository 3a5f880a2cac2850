"""IDX files as a dataset: pairs such as `train-images-idx3-ubyte` and `train-labels-idx1-ubyte`."""

import re
from collections.abc import Sequence
from pathlib import Path

from inkdigit_training.datasets.dataset import Dataset, Sample
from inkdigit_training.errors import DataError
from inkdigit_training.sources.idx import read_idx

_IMAGES = re.compile(r"(?P<part>.*)images[-._]idx3?(?:[-._]ubyte)?(?:\.gz)?", re.IGNORECASE)
_TEST = re.compile(r"t10k|test", re.IGNORECASE)


def is_idx_images(path: Path) -> bool:
    return bool(_IMAGES.fullmatch(path.name)) and path.name[0] != "." and path.is_file()


def read_idx_files(name: str, files: Sequence[Path], labels: Sequence[str] = ()) -> Dataset:
    """Return the dataset in these files of images. `labels` names the classes 0, 1, 2 and so on."""
    # A file often lies beside its own unzipped copy.
    parts = {_IMAGES.sub(r"\g<part>", path.name): path for path in sorted(files, reverse=True)}
    samples: list[Sample] = []
    test: list[Sample] = []
    for part, path in sorted(parts.items()):
        (test if _TEST.search(part) else samples).extend(_read_pair(path, part, labels))
    return Dataset(name, tuple(samples or test), tuple(test if samples else ()))


def _read_pair(path: Path, part: str, labels: Sequence[str]) -> list[Sample]:
    wanted = f"{part}labels".lower()
    partners = [file for file in path.parent.iterdir() if file.name.lower().startswith(wanted)]
    partner = min(filter(Path.is_file, partners), default=None)
    if partner is None:
        raise DataError(f"{path}: its labels are missing. Put {part}labels-idx1-ubyte beside it.")
    images, classes = read_idx(path), read_idx(partner)
    if images.ndim not in (3, 4) or classes.shape != images.shape[:1]:
        raise DataError(
            f"{path}: its shape is {images.shape}, but that of {partner.name} is {classes.shape}. "
            "There must be one label for each image."
        )
    prefix = part.strip("-._") or "images"
    return [
        Sample(f"{prefix}/{index}", labels[number] if labels else str(number), image)
        for index, (image, number) in enumerate(zip(images, classes.tolist(), strict=True))
    ]
