"""Fetches a published dataset into the user's cache."""

import gzip
import hashlib
import io
import os
import urllib.request
import zlib
from http.client import HTTPException
from pathlib import Path

import platformdirs

from inkdigit_engine.shell.files import replacing
from inkdigit_engine.shell.progress import counting
from inkdigit_training.datasets.published import FILES, Published
from inkdigit_training.errors import DataError

_TIMEOUT_SECONDS = 30
# The largest file holds 47 MB once it is unzipped.
_MOST_BYTES = 64 * 2**20
_BLOCK = 2**16


def fetch(published: Published) -> Path:
    """Return a folder that holds the dataset's files, downloading any that are absent or wrong."""
    name = published.source.name
    cache = os.environ.get("INKDIGIT_CACHE") or platformdirs.user_cache_dir("inkdigit", False)
    folder = Path(cache, name)
    mirror = os.environ.get("INKDIGIT_MIRROR")
    base = f"{mirror.rstrip('/')}/{name}" if mirror else published.url
    for file in FILES:
        if holds(folder, published, file):
            continue
        url, by_hand = f"{base}/{file}", f"Try again, or download it yourself into {folder}."
        try:
            content = _download(url)
        except (OSError, HTTPException, ValueError) as error:
            raise DataError(f"{url}: {getattr(error, 'reason', error)}. {by_hand}") from None
        if not _is_genuine(content, published, file):
            raise DataError(f"{url}: what arrived has the wrong checksum. {by_hand}")
        try:
            with replacing(folder / file) as stored:
                stored.write(content)
        except OSError as error:
            raise DataError(
                f"{folder}: {error.strerror}. Set INKDIGIT_CACHE to another folder."
            ) from None
    return folder


def holds(folder: Path, published: Published, file: str) -> bool:
    path = folder / file
    return path.is_file() and _is_genuine(path.read_bytes(), published, file)


def _download(url: str) -> bytes:
    content = bytearray()
    with (
        urllib.request.urlopen(url, timeout=_TIMEOUT_SECONDS) as response,
        counting(f"Downloading {url.rpartition('/')[2]}", None) as advance,
    ):
        while len(content) <= _MOST_BYTES and (block := response.read(_BLOCK)):
            content += block
            advance()
    return bytes(content)


def _is_genuine(content: bytes, published: Published, file: str) -> bool:
    if published.digests_are_of_content:
        try:
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(_MOST_BYTES)
        except (OSError, EOFError, zlib.error):
            return False
    digest = hashlib.new(published.algorithm, content, usedforsecurity=False)
    return digest.hexdigest() == published.digests[FILES.index(file)]
