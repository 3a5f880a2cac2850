"""Bearer tokens. Only their hashes are held, so the time that a check takes says nothing."""

import errno
import hashlib
import logging
import re
import time
from pathlib import Path
from typing import NamedTuple

from inkdigit_server.errors import SettingsError, UnauthenticatedError

log = logging.getLogger(__name__)

MIN_TOKEN_LENGTH = 16
REWRITE_SECONDS = 5.0
"""How long the file may be without tokens, as it is during `command > file`, before they end."""

_TOKEN = re.compile(rf"[!-~]{{{MIN_TOKEN_LENGTH},}}")


class _Found(NamedTuple):
    digests: frozenset[bytes] = frozenset()
    fault: str = ""


_NO_DESCRIPTOR = _Found(fault="Too many files are open. Raise `ulimit -n`.")


class Tokens:
    def __init__(self, given: str | None, file: Path | None) -> None:
        self._given = _Found() if given is None else _parsed(given, "--token")
        self._filed = _read(file) if file else _Found()
        if fault := self._given.fault or self._filed.fault:
            raise SettingsError(fault)
        # A pipe, as in `--token-file <(command)`, can be read only once.
        self._file = file if file and file.is_file() else None
        self._last_held = time.monotonic()

    def check(self, authorization: str) -> None:
        scheme, _, token = authorization.partition(" ")
        if scheme.lower() != "bearer":
            raise UnauthenticatedError(
                "This server needs a token. Send the header `Authorization: Bearer TOKEN`."
            )
        digest = _digest(token.strip())
        if digest not in self._filed.digests and digest not in self._given.digests:
            raise UnauthenticatedError("The token is wrong. Ask the server's operator for one.")

    def refresh(self) -> None:
        """A token that has left the file stops working, whatever else is wrong with the file."""
        if not self._file:
            return
        if (found := _read(self._file)) is _NO_DESCRIPTOR:
            return
        if found.digests:
            self._last_held = time.monotonic()
        elif time.monotonic() - self._last_held < REWRITE_SECONDS:
            return
        if found != self._filed:
            self._filed = found
            if found.fault:
                log.warning("%s", found.fault)
            log.info("The tokens have changed: there are now %d.", len(found.digests))


def _read(file: Path) -> _Found:
    try:
        return _parsed(file.read_text("utf-8-sig", "replace"), str(file))
    except OSError as error:
        if error.errno in (errno.EMFILE, errno.ENFILE):
            return _NO_DESCRIPTOR
        return _Found(fault=f"{file}: {error.strerror}.")


def _parsed(text: str, source: str) -> _Found:
    # A token that has been commented out must not live on, with or without its `#`.
    lines = [line.replace(",", " ").split() for line in text.splitlines()]
    lines = [words for words in lines if words and not words[0].startswith("#")]
    usable = [words for words in lines if all(map(_TOKEN.fullmatch, words))]
    digests = frozenset(_digest(word) for words in usable for word in words)
    if usable and usable == lines:
        return _Found(digests)
    return _Found(
        digests,
        f"{source} must hold tokens of at least {MIN_TOKEN_LENGTH} ASCII characters, and "
        "nothing else. Make one with `openssl rand -hex 24`.",
    )


def _digest(token: str) -> bytes:
    return hashlib.sha256(token.encode(errors="replace")).digest()
