"""IDX files, the format of MNIST and BHDD."""

import gzip
import math
import zlib
from pathlib import Path

import numpy as np

from inkdigit_engine.page import Pixels
from inkdigit_training.errors import DataError


def read_idx(path: Path) -> Pixels:
    """Return the array of bytes in an IDX file, which may be gzipped."""
    content = path.read_bytes()
    if path.suffix.lower() == ".gz":
        try:
            content = gzip.decompress(content)
        except (OSError, EOFError, zlib.error) as error:
            raise DataError(f"{path}: {error}. Download it again.") from None
    if content[:3] != b"\0\0\x08" or len(content) < 4:
        raise DataError(f"{path}: not an IDX file of unsigned bytes.")
    start = 4 + 4 * content[3]
    shape = [int.from_bytes(content[at : at + 4]) for at in range(4, start, 4)]
    if len(content) != start + math.prod(shape):
        raise DataError(f"{path}: its size doesn't match its header. Download it again.")
    return np.frombuffer(content, np.uint8, offset=start).reshape(shape)


def read_idx_split(folder: Path, split: str) -> tuple[Pixels, Pixels]:
    """Return the images and labels of `train` or `t10k`, under their customary file names."""

    def part(kind: str) -> Pixels:
        for path in sorted(folder.glob(f"{split}-{kind}*")):
            if path.is_file():
                return read_idx(path)
        raise DataError(f"{folder}: there is no {split}-{kind} file.")

    return part("images"), part("labels")
