"""Finds the images that the command's paths stand for, each once."""

import glob
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO, NamedTuple

from inkdigit_engine.decode.formats import SUFFIXES, format_of
from inkdigit_engine.errors import ImageError, InkdigitError

# Where macOS archives, Synology drives and Windows keep their own copies and thumbnails.
_SYSTEM_NAMES = frozenset({"__macosx", "@eadir", "thumbs.db", "desktop.ini"})
_SIGNATURE_BYTES = 64
_NUMBER = re.compile(r"\d+")


class Found(NamedTuple):
    argument: int
    """The place, among the paths, of the one that led here."""
    path: str
    identity: str
    """The same for every spelling of the path. Hard links and links to files keep their own."""
    skipped: bool = False
    problem: str | None = None
    """Why this folder could not be listed."""


def expand(arguments: Iterable[str]) -> list[str]:
    """Return the paths, with the patterns that no shell expanded replaced by their matches."""
    paths = []
    for argument in arguments:
        pattern = os.path.expanduser(argument)
        matches = [] if os.path.lexists(argument) else glob.glob(pattern, recursive=True)
        paths += sorted(matches, key=natural_key) or [argument]
    if not any(map(os.path.lexists, paths)):
        raise InkdigitError(f"{paths[0]}: there is no such file or folder.")
    return paths


def walk(paths: Sequence[str]) -> Iterator[Found]:
    """Yield each named file, and what the folders hold. Within a folder the order is arbitrary."""
    identity_of = identities()
    seen: set[str] = set()
    files = {identity_of(path) for path in paths if not os.path.isdir(path)}
    for argument, path in enumerate(paths):
        if os.path.isdir(path):
            yield from (
                found for found in _tree(argument, path, seen) if found.identity not in files
            )
        elif (identity := identity_of(path)) not in seen:
            seen.add(identity)
            yield Found(argument, path, identity)


def identities() -> Callable[[str], str]:
    """Return a function from a path to its `Found.identity`, which is quick for neighbours."""
    real = lru_cache(_real)

    def identity_of(path: str) -> str:
        folder, name = os.path.split(path)
        return real(folder) + os.path.normcase(name)

    return identity_of


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name.lower() in _SYSTEM_NAMES


def is_image(name: str, open_file: Callable[[], BinaryIO]) -> bool:
    """Go by the suffix, or else by the first bytes."""
    if (by_name := _by_name(name)) or _is_sidecar(name):
        return by_name
    with open_file() as file:
        start = file.read(_SIGNATURE_BYTES)
    try:
        format_of(start)
    except ImageError:
        return False
    return True


def natural_key(path: str) -> str:
    """Return a key that puts `2.png` before `10.png`, ignores case and keeps folders whole."""
    folder, separator, name = path.rpartition(os.sep)
    return _folder_key(folder + separator) + _NUMBER.sub(_by_size, name.casefold())


@lru_cache(16)
def _folder_key(folder: str) -> str:
    return _NUMBER.sub(_by_size, folder.casefold()).replace(os.sep, "\0")


def _by_size(number: re.Match[str]) -> str:
    digits = number[0].lstrip("0")
    return str(len(digits)).zfill(3) + digits


def _tree(argument: int, root: str, seen: set[str]) -> Iterator[Found]:
    folders = [(root, _real(root))]
    # Links wait for the folders, so that one with a name of its own is listed under that name.
    links: list[tuple[str, str]] = []
    while folders or links:
        if not folders:
            folders, links = sorted(links, reverse=True), []
        folder, real = folders.pop()
        if real in seen:
            continue
        seen.add(real)
        try:
            with os.scandir(folder) as entries:
                for entry in entries:
                    path = entry.name if folder == os.curdir else entry.path
                    identity = real + os.path.normcase(entry.name)
                    if not _is_folder(entry):
                        yield Found(argument, path, identity, not _is_worth_trying(entry))
                    elif is_hidden(entry.name):
                        yield Found(argument, path + os.sep, identity + os.sep, skipped=True)
                    elif not (entry.is_symlink() or os.name == "nt"):  # A junction is no symlink.
                        folders.append((path, identity + os.sep))
                    elif not real.startswith(target := _real(path)):
                        links.append((path, target))
        except OSError as error:
            problem = f"The folder can't be listed: {error.strerror}."
            yield Found(argument, folder, real, problem=problem)


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:
        return False


def _is_worth_trying(entry: os.DirEntry[str]) -> bool:
    try:
        if not entry.is_file():
            # Opening a pipe or a device could hang. A broken link is a lost image, so it is tried.
            entry.stat()
            return False
        return is_image(entry.name, lambda: Path(entry).open("rb", buffering=0))
    except OSError:
        # What can't be opened may be an image, so it gets its error rather than a silent skip.
        return _by_name(entry.name) if entry.is_symlink() else not _is_sidecar(entry.name)


def _by_name(name: str) -> bool:
    return name[name.rfind(".") :].lower() in SUFFIXES and not _is_sidecar(name)


def _is_sidecar(name: str) -> bool:
    return name.startswith("._")


def _real(folder: str) -> str:
    """Return the folder's one true path, ending in a separator."""
    return os.path.join(os.path.normcase(os.path.realpath(folder)), "")
