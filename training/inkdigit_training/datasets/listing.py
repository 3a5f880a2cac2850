"""Lists the images under a folder."""

import os
from dataclasses import dataclass
from pathlib import Path

from inkdigit_engine.decode.formats import SUFFIXES, format_of
from inkdigit_engine.errors import ImageError
from inkdigit_training.datasets.dataset import Skipped
from inkdigit_training.datasets.labels import printable

_SYSTEM_NAMES = frozenset({"__macosx", "@eadir", "thumbs.db", "desktop.ini"})


@dataclass(frozen=True)
class Listing:
    images: list[str]
    """Sorted paths from the folder, with forward slashes."""
    skipped: list[Skipped]


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name.lower() in _SYSTEM_NAMES


def list_images(root: Path) -> Listing:
    images, skipped = [], []

    def skip(name: str, reason: str) -> None:
        skipped.append(Skipped(printable(name), reason))

    def visit(prefix: str, above: frozenset[Path]) -> None:
        folder = (root / prefix).resolve()
        if any(parent.is_relative_to(folder) for parent in above):
            return skip(prefix, "It links back to a folder that holds it.")
        try:
            with os.scandir(folder) as found:
                entries = sorted(found, key=lambda entry: entry.name)
        except OSError as error:
            return skip(prefix, f"The folder can't be listed: {error.strerror}.")
        for entry in entries:
            name = prefix + entry.name
            if is_hidden(entry.name):
                skip(name, "It is a hidden or system file.")
            elif entry.is_symlink() and not Path(entry).exists():
                skip(name, "It is a link to nothing.")
            elif entry.is_dir():
                visit(name + "/", above | {folder})
            elif entry.is_file() and _is_image(Path(entry)):
                images.append(name)
            else:
                skip(name, "It is not an image.")

    visit("", frozenset())
    return Listing(images, skipped)


def _is_image(path: Path) -> bool:
    if path.suffix.lower() not in SUFFIXES:
        try:
            with path.open("rb") as file:
                format_of(file.read(64))
        except (OSError, ImageError):
            return False
    return True
