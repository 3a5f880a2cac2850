"""Lists the images under a folder."""

import os
from dataclasses import dataclass
from pathlib import Path

from inkdigit_engine.shell.escaping import escape
from inkdigit_engine.shell.walk import is_hidden, walk
from inkdigit_training.datasets.dataset import Skipped


@dataclass(frozen=True)
class Listing:
    images: list[str]
    """Sorted paths from the folder, with forward slashes."""
    skipped: list[Skipped]


def list_images(root: Path) -> Listing:
    images, skipped = [], []
    found = {Path(each.path).relative_to(root): each for each in walk([os.fspath(root)])}
    for path in sorted(found, key=lambda path: path.parts):
        if is_hidden(path.name):
            reason = "It is a hidden or system file."
        elif found[path].skipped:
            reason = "It is not an image."
        else:
            reason = found[path].problem or ""
        if reason:
            skipped.append(Skipped(escape(path.as_posix()), reason))
        else:
            images.append(path.as_posix())
    return Listing(images, skipped)
