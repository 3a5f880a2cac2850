"""The two handwriting sets of the UCI repository, in their original forms, gzipped."""

import gzip
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from inkdigit_engine.page import Pixels
from inkdigit_training.synthesis.strokes import Strokes


@dataclass(frozen=True)
class Trajectory:
    label: str
    writer: int
    strokes: Strokes


def read_pendigits(path: Path) -> list[Trajectory]:
    """Return the pen trajectories of a UNIPEN file, with y pointing down."""
    text = gzip.decompress(path.read_bytes()).decode()
    trajectories = []
    for segment in text.split(".SEGMENT")[1:]:
        label, writer = segment.split(".COMMENT")[1].split()[:2]
        strokes = [
            np.array(points.split(), np.float64).reshape(-1, 2) * (1, -1)
            for points in re.findall(r"\.PEN_DOWN([-\d\s]+)", segment)
            if points.strip()
        ]
        trajectories.append(Trajectory(label, int(writer), strokes))
    return trajectories


def read_optdigits(path: Path) -> tuple[Pixels, list[str]]:
    """Return the 32x32 bitmaps, light on dark, and their labels."""
    text = gzip.decompress(path.read_bytes()).decode()
    entries = re.findall(r"((?:[01]{32}\s+){32})(\d)\s", text + "\n")
    bits = "".join("".join(bitmap.split()) for bitmap, _ in entries).encode()
    images = np.where(np.frombuffer(bits, np.uint8) == ord("1"), 255, 0).astype(np.uint8)
    return images.reshape(-1, 32, 32), [label for _, label in entries]
