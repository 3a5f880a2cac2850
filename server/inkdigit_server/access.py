"""Who may call: the same rules for every face."""

import hashlib
import ipaddress
import logging
import re
import socket
import ssl
from pathlib import Path
from typing import NamedTuple

from inkdigit_server.errors import ListenError, SettingsError, UnauthenticatedError
from inkdigit_server.settings import Settings

log = logging.getLogger(__name__)

MIN_TOKEN_LENGTH = 16
_TOKEN = re.compile(rf"[!-~]{{{MIN_TOKEN_LENGTH},}}")


class Tls(NamedTuple):
    """PEM files, known to be usable. With `client_ca`, every connection needs a certificate."""

    cert: Path
    key: Path
    client_ca: Path | None


class Access:
    """Raises unless the settings are safe to listen with. Safe to share between threads."""

    def __init__(self, settings: Settings) -> None:
        self.ip = _resolve(settings.host)
        """The one address that every face listens on."""
        self.loopback = ipaddress.ip_address(self.ip).is_loopback
        self.tls = _tls(settings)
        self.needs_token = settings.token is not None or settings.token_file is not None
        self._settings = settings
        self._digests = _digests(settings)
        self._complaint = ""
        if not (
            self.loopback or self.needs_token or settings.tls_client_ca or settings.allow_anonymous
        ):
            raise SettingsError(
                f"Anyone who can reach {settings.host} could call. Give --token-file or "
                "--tls-client-ca, or --allow-anonymous if something else keeps strangers out."
            )

    def check(self, authorization: str | None) -> None:
        """Raise unless a call with this `authorization` header may go on."""
        if not self.needs_token:
            return
        scheme, _, token = (authorization or "").partition(" ")
        if scheme.lower() != "bearer":
            raise UnauthenticatedError(
                "This server needs a token. Send the header `Authorization: Bearer TOKEN`."
            )
        # Hashes are compared, so the time taken says nothing about the token.
        if _digest(token.strip()) not in self._digests:
            raise UnauthenticatedError("The token is wrong. Ask the server's operator for one.")

    def address(self, port: int) -> str:
        return f"[{self.ip}]:{port}" if ":" in self.ip else f"{self.ip}:{port}"

    def refresh(self) -> None:
        """Read the token file again. If it is unusable, the tokens stay as they were."""
        if not self._settings.token_file:
            return
        try:
            digests, self._complaint = _digests(self._settings), ""
        except SettingsError as error:
            if str(error) != self._complaint:
                log.warning("%s Keeping the tokens as they were.", error)
            self._complaint = str(error)
            return
        if digests != self._digests:
            self._digests = digests
            log.info("The tokens have changed: there are now %d.", len(digests))


def _resolve(host: str) -> str:
    try:
        # One address: given a name with two, gRPC is content if either of them is free.
        return str(min(socket.getaddrinfo(host.strip("[]"), 0))[-1][0])
    except (OSError, UnicodeError) as error:
        raise ListenError(f"Can't listen on {host}: {error}. Check --host.") from None


def _tls(settings: Settings) -> Tls | None:
    cert, key, client_ca = settings.tls_cert, settings.tls_key, settings.tls_client_ca
    if not (cert or key or client_ca):
        return None
    if not (cert and key):
        raise SettingsError("TLS needs both --tls-cert and --tls-key.")
    # gRPC would report a bad file as a port that it can't have.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        context.load_cert_chain(cert, key, password="")
    except OSError as error:
        raise SettingsError(
            f"{cert} and {key} are not a PEM certificate and its unencrypted key: {error}"
        ) from None
    try:
        if client_ca:
            context.load_verify_locations(client_ca)
    except OSError as error:
        raise SettingsError(f"{client_ca} is not a file of PEM certificates: {error}") from None
    return Tls(cert, key, client_ca)


def _digests(settings: Settings) -> frozenset[bytes]:
    tokens = [] if settings.token is None else _split(settings.token, "--token")
    if path := settings.token_file:
        try:
            tokens += _split(path.read_text("utf-8-sig", "replace"), str(path))
        except OSError as error:
            raise SettingsError(f"{path}: {error.strerror}.") from None
    return frozenset(map(_digest, tokens))


def _split(text: str, source: str) -> list[str]:
    tokens = text.replace(",", " ").split()
    if not tokens or not all(map(_TOKEN.fullmatch, tokens)):
        raise SettingsError(
            f"{source} must hold tokens of at least {MIN_TOKEN_LENGTH} ASCII characters, and "
            "nothing else. Make one with `openssl rand -hex 24`."
        )
    return tokens


def _digest(token: str) -> bytes:
    return hashlib.sha256(token.encode(errors="replace")).digest()
