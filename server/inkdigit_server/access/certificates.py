"""The TLS files, which are renewed while the server runs."""

import logging
import ssl
from pathlib import Path
from typing import NamedTuple

from inkdigit_server.errors import SettingsError

log = logging.getLogger(__name__)


class Pems(NamedTuple):
    cert: bytes
    key: bytes
    client_ca: bytes = b""
    """If there is one, every connection needs a certificate."""


class Certificates:
    """Holds the last files that were usable: as `pems` for gRPC, and in `context` for HTTP."""

    def __init__(self, cert: Path | None, key: Path | None, client_ca: Path | None) -> None:
        if not (cert and key):
            raise SettingsError("TLS needs both --tls-cert and --tls-key.")
        self._files = cert, key, client_ca
        self._complaint = ""
        self.pems = self._read()
        self.context = self._newest = _context(*self._files)
        self.context.sni_callback = self._use_newest

    def refresh(self) -> None:
        try:
            if (pems := self._read()) != self.pems:
                self._newest, self.pems = _context(*self._files), pems
                log.info("The TLS files have changed. New connections use them.")
            self._complaint = ""
        except SettingsError as error:
            if str(error) != self._complaint:
                log.warning("%s. Keeping the certificates as they were.", error)
            self._complaint = str(error)

    def _read(self) -> Pems:
        try:
            return Pems(*(file.read_bytes() for file in self._files if file))
        except OSError as error:
            raise SettingsError(f"{error.filename}: {error.strerror}") from None

    def _use_newest(self, connection: ssl.SSLSocket | ssl.SSLObject, *_: object) -> None:
        """OpenSSL calls this in every handshake, even one that names no host."""
        connection.context = self._newest


def _context(cert: Path, key: Path, client_ca: Path | None) -> ssl.SSLContext:
    """It also checks the files for gRPC, which would report a bad one as a port in use."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    fault = f"{cert} and {key} are not a PEM certificate and its unencrypted key"
    try:
        context.load_cert_chain(cert, key, password="")
        if client_ca:
            fault = f"{client_ca} is not a file of PEM certificates"
            context.load_verify_locations(client_ca)
            context.verify_mode = ssl.CERT_REQUIRED
    except OSError as error:
        raise SettingsError(f"{fault}: {error}") from None
    return context
