"""Object stores, by their URLs. pyarrow is imported only when one is opened."""

import re
from typing import Any, NamedTuple
from urllib.parse import unquote

from inkdigit.errors import UsageError


def is_url(path: str) -> bool:
    return re.match(r"[a-z][a-z0-9]+://", path) is not None


def without_secrets(url: str) -> str:
    """Drop the options, and credentials before the bucket's name."""
    return re.sub(r"(?<=://)[^/@]*:[^@]*@", "", url).partition("?")[0] if is_url(url) else url


class Store(NamedTuple):
    """A file or a prefix of a pyarrow file system."""

    files: Any
    key: str
    url: str
    """Names the same thing in results and messages."""

    def url_of(self, key: str) -> str:
        return self.url + key.removeprefix(self.key)

    def key_of(self, url: str) -> str | None:
        """Return None for a URL that is elsewhere."""
        if url == self.url or url.startswith(f"{self.url}/"):
            return self.key + url.removeprefix(self.url)
        return None


def open_store(url: str) -> Store:
    from pyarrow import ArrowException, fs

    shown = unquote(without_secrets(url)).rstrip("/")
    try:
        files, key = fs.FileSystem.from_uri(url)
    except (ArrowException, OSError, ValueError) as error:
        reason = str(error).replace(url, shown)
        raise UsageError(f"{shown} can't be opened: {reason}") from None
    return Store(files, key.rstrip("/"), shown)
