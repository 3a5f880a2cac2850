"""Finds the image that a cell of a labels file stands for."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path

from inkdigit_engine.decode.formats import SUFFIXES
from inkdigit_engine.shell.escaping import unescape
from inkdigit_training.datasets.listing import Listing

# A spreadsheet turns the name `007` into 7, and pandas turns that into 7.0.
_NUMBER = re.compile(r"0*(\d+)(?:[.,]0+)?")


class Locator:
    """The folder is listed only if some name does not lead straight to a file."""

    def __init__(self, root: Path, listing: Callable[[], Listing], anywhere: bool = False) -> None:
        """With `anywhere`, a name without a folder may also be one in the current folder."""
        self._anywhere = anywhere
        self._root = root
        self._listing = listing

    def find_as_written(self, written: str) -> list[Path]:
        """Return the file that the name leads straight to, if there is one."""
        name = unescape(written).replace("\\", "/")
        # `inkdigit classify` writes paths from where it ran, wherever its output goes.
        for folder in (self._root, Path.cwd()) if "/" in name or self._anywhere else (self._root,):
            if os.path.isfile(folder / name):  # noqa: PTH113 (Path raises for overlong names)
                return [Path(os.path.normpath(folder / name))]
        return []

    def find(self, written: str) -> list[Path]:
        """Return the images that fit best. More than one means that the name is ambiguous."""
        if found := self.find_as_written(written):
            return found
        name = unescape(written)
        parts = [part for part in re.split(r"[/\\]", folded_name(name)) if part not in ("", ".")]
        whole, endings = self._index
        # The name may hold more folders than lie below the root, as a full path from another
        # machine does, or fewer. Its folders must never differ: `3/a.png` is not `5/a.png`.
        for ending in _endings(parts):
            if ending in whole:
                return whole[ending]
        number = _NUMBER.fullmatch(written)
        return endings.get("/".join(parts)) or (endings.get(f"/{number[1]}", []) if number else [])

    @cached_property
    def _index(self) -> tuple[dict[str, list[Path]], dict[str, list[Path]]]:
        whole, endings = defaultdict(list), defaultdict(list)
        for name in self._listing().images:
            path, folded = Path(os.path.normpath(self._root / name)), folded_name(name)
            stem, suffix = os.path.splitext(folded)  # noqa: PTH122
            whole[folded].append(path)
            keys = set(_endings(folded.split("/")))
            if suffix in SUFFIXES:
                keys.update(_endings(stem.split("/")))
            if number := _NUMBER.fullmatch(stem.rpartition("/")[2]):
                keys.add(f"/{number[1]}")
            for key in keys:
                endings[key].append(path)
        return dict(whole), dict(endings)


def folded_name(name: str) -> str:
    """Return what is left of a name on a file system that ignores case and accents' form."""
    return unicodedata.normalize("NFC", name).casefold()


def _endings(parts: list[str]) -> Iterator[str]:
    return ("/".join(parts[start:]) for start in range(len(parts)))
