"""The dataset on disk: a folder for each label, and in it a PNG for each image."""

import hashlib
import os
import re
import secrets
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from inkdigit_engine.decode.formats import SUFFIXES
from inkdigit_engine.errors import InkdigitError
from inkdigit_engine.shell.escaping import escape
from inkdigit_engine.shell.labels import SPLIT_FOLDERS, tidy
from inkdigit_engine.shell.walk import is_hidden, walk
from inkdigit_server.errors import InvalidRequestError

RESERVED_MIB = 256
# Any other file, such as a table of labels, might make training pass over the folders.
_HARMLESS = re.compile(r"(readme|licen[cs]e)(\.txt)?|.*\.(md|html|onnx|zip)", re.IGNORECASE)


class FolderError(InkdigitError):
    """The folder can't be used or written to."""


class NotAddedError(InkdigitError):
    """There is nothing to take back."""


class Folder:
    """Only ever creates files, and removes none but those that it created. Not thread-safe."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._added: dict[str, Path] = {}
        self._made: set[Path] = set()
        with self._explaining():
            root.mkdir(parents=True, exist_ok=True)
            _check_layout(root)
        if not os.access(root, os.W_OK):
            raise FolderError(f"{root} can't be written to. Choose a folder of yours.")

    def counts(self) -> Counter[str]:
        counts: Counter[str] = Counter()
        with self._explaining():
            for folder in self._folders():
                counts[tidy(folder.name)] += sum(
                    not (each.skipped or each.problem or is_hidden(Path(each.path).name))
                    for each in walk([os.fspath(folder)])
                )
        return counts

    def add(self, label: str, png: bytes) -> str:
        """Store the image under a label that has been checked, and return an id for `remove`."""
        # Named for its content, so that an upload that is sent twice is stored once.
        name = f"{hashlib.sha256(png).hexdigest()[:16]}.png"
        with self._explaining():
            folders = self._folders()
            if holder := next((each for each in folders if (each / name).exists()), None):
                raise InvalidRequestError(
                    f"This image is in the dataset already, as “{tidy(holder.name)}”."
                )
            if shutil.disk_usage(self.root).free < RESERVED_MIB * 2**20:
                raise FolderError(f"The disk has under {RESERVED_MIB} MiB free. Make room.")
            path = (_folder_of(label, folders) or self._make(label)) / name
            _create(path, png)
        key = secrets.token_hex(8)
        self._added[key] = path
        return key

    def remove(self, key: str) -> str:
        """Delete an image that was added, and return its label."""
        if (path := self._added.get(key)) is None:
            raise NotAddedError("That image has been taken back already.")
        with self._explaining():
            path.unlink(missing_ok=True)
        del self._added[key]
        if path.parent in self._made:
            # Fails, as it should, unless the folder is empty.
            with suppress(OSError):
                path.parent.rmdir()
        return tidy(path.parent.name)

    def _folders(self) -> list[Path]:
        return sorted(p for p in self.root.iterdir() if p.is_dir() and not is_hidden(p.name))

    def _make(self, label: str) -> Path:
        folder = self.root / label
        folder.mkdir()
        self._made.add(folder)
        return folder

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            name = escape(Path(error.filename or self.root).name)
            raise FolderError(f"{name} can't be used as a folder: {error.strerror}.") from None


def _check_layout(root: Path) -> None:
    for path in sorted(root.iterdir()):
        if path.is_dir():
            if path.name.lower() in SPLIT_FOLDERS:
                raise FolderError(f"{root} is split into parts. Give one of them, such as {path}.")
        elif not (
            is_hidden(path.name)
            or path.suffix.lower() in SUFFIXES
            or _HARMLESS.fullmatch(path.name)
        ):
            raise FolderError(
                f"{root} holds {path.name}, so it may not be a dataset with a folder for each "
                "label. Give a new folder, or move that file."
            )


def _folder_of(label: str, folders: list[Path]) -> Path | None:
    by_label = {tidy(folder.name): folder for folder in folders}
    if label in by_label:
        return by_label[label]
    if twin := next((each for each in by_label if each.casefold() == label.casefold()), None):
        raise InvalidRequestError(
            f"“{label}” and “{twin}” would be one folder on macOS and Windows. "
            f"Use “{twin}” or, for another character, a name such as “{label}-2”."
        )
    return None


def _create(path: Path, content: bytes) -> None:
    file = path.open("xb")
    try:
        with file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
    except OSError:
        path.unlink()
        raise
