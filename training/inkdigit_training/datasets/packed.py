"""The packed file: a ZIP archive of a manifest, and a tile and a crop of each image as PNGs."""

import re
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, BinaryIO

import cv2
import msgspec
import numpy as np
from msgspec import Meta, Struct

from inkdigit_engine.decode import decode
from inkdigit_engine.errors import ImageError
from inkdigit_engine.model_file import Source
from inkdigit_engine.page import Pixels
from inkdigit_engine.shell.escaping import escape, escape_once
from inkdigit_engine.shell.labels import tidy
from inkdigit_training.datasets.dataset import Dataset, Sample, Skipped
from inkdigit_training.datasets.tiles import STANDARD, TileForm, tile_form
from inkdigit_training.errors import DataError

FORMAT_VERSION = 1
MANIFEST = "inkdigit-dataset.json"

_MOST_MANIFEST_BYTES = 256 * 2**20
_MOST_IMAGE_BYTES = 2**20
# What some file system refuses in a name, or would take for a path.
_UNSAFE = re.compile(r'[%<>:"/\\|?*. ]')


class _Entry(Struct, omit_defaults=True):
    name: str
    label: Annotated[str, Meta(min_length=1)]
    test: bool = False


class _Versioned(Struct):
    format: int


class _Manifest(_Versioned):
    name: str
    tiles: TileForm
    black_and_white: bool
    sources: tuple[Source, ...]
    skipped: tuple[Skipped, ...]
    samples: tuple[_Entry, ...]


def exported_tile(sample: Sample, black_and_white: bool) -> Pixels:
    tile = np.asarray(sample.tile)
    # Half of a stroke's usual strength. Half of white would break the thinnest strokes.
    return np.where(tile >= 105, np.uint8(255), np.uint8(0)) if black_and_white else tile


def write_packed(file: BinaryIO, dataset: Dataset, black_and_white: bool = False) -> None:
    """Write a dataset whose samples are all prepared. The same dataset gives the same bytes."""
    entries = [_Entry(sample.name, sample.label) for sample in dataset.samples]
    entries += [_Entry(sample.name, sample.label, test=True) for sample in dataset.test]
    manifest = _Manifest(
        FORMAT_VERSION,
        dataset.name,
        tile_form(STANDARD),
        black_and_white,
        dataset.sources,
        dataset.skipped,
        tuple(entries),
    )
    with zipfile.ZipFile(file, "w") as archive:

        def add(name: str, content: bytes) -> None:
            member = zipfile.ZipInfo(name)
            member.external_attr = 0o644 << 16
            archive.writestr(member, content)

        add(MANIFEST, msgspec.json.encode(manifest))
        for index, sample in enumerate(dataset.samples + dataset.test):
            member = _member(index, entries[index])
            add(f"tiles/{member}", _png(exported_tile(sample, black_and_white)))
            crop = sample.image
            add(f"crops/{member}", crop if isinstance(crop, bytes) else _png(sample.page().pixels))


def read_packed(path: Path) -> Dataset:
    """Return the dataset in a packed file, or in the folder that it was unzipped to."""
    if path.is_dir():
        return _read(path, lambda name: (path / name).open("rb"))
    try:
        with zipfile.ZipFile(path) as archive:
            if MANIFEST not in archive.namelist():
                raise DataError(f"{path}: `inkdigit pack` did not make this. Unzip it first.")
            return _read(path, archive.open)  # type: ignore[arg-type]
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise DataError(f"{path}: it is damaged or was cut short. Copy it again.") from None


def _read(path: Path, open_member: Callable[[str], BinaryIO]) -> Dataset:
    def read(name: str, limit: int = _MOST_IMAGE_BYTES) -> bytes:
        try:
            with open_member(name) as member:
                return member.read(limit)
        except (KeyError, OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error):
            raise DataError(f"{path}: {name} is missing or damaged. Copy it again.") from None

    manifest = _parse(path, read(MANIFEST, _MOST_MANIFEST_BYTES))
    # A network must learn from the grey tiles that it will be served, so others are made anew.
    as_served = manifest.tiles == tile_form(STANDARD) and not manifest.black_and_white
    samples: list[Sample] = []
    test: list[Sample] = []
    skipped = [
        Skipped(escape_once(item.name), escape_once(item.reason)) for item in manifest.skipped
    ]
    for index, entry in enumerate(manifest.samples):
        member, name = _member(index, entry), escape_once(entry.name)
        try:
            tile = _tile(read(f"tiles/{member}")) if as_served else None
            sample = Sample(name, tidy(entry.label), read(f"crops/{member}"), tile)
        except (DataError, ImageError) as error:
            skipped.append(Skipped(name, escape(str(error))))
        else:
            (test if entry.test else samples).append(sample)
    name = escape_once(manifest.name)
    return Dataset(name, tuple(samples), tuple(test), manifest.sources, tuple(skipped))


def _parse(path: Path, text: bytes) -> _Manifest:
    try:
        version = msgspec.json.decode(text, type=_Versioned).format
        if version > FORMAT_VERSION:
            raise DataError(f"{path}: its format, {version}, is newer than ours. Upgrade inkdigit.")
        return msgspec.json.decode(text, type=_Manifest)
    except msgspec.DecodeError as error:
        raise DataError(f"{path}: its manifest is wrong: {error}. Pack it again.") from None


def _member(index: int, entry: _Entry) -> str:
    folder = _UNSAFE.sub(lambda found: f"%{ord(found[0]):02X}", entry.label)
    return f"{'test' if entry.test else 'train'}/{folder}/{index:06}.png"


def _tile(content: bytes) -> Pixels | None:
    pixels = decode(content).pixels
    return pixels if pixels.shape == (STANDARD.height, STANDARD.width) else None


def _png(pixels: Pixels) -> bytes:
    ordered = pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".png", ordered)[1].tobytes()
