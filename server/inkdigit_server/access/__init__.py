"""Who may call: the same rules for every face."""

import ipaddress
import socket

from inkdigit_server.access.certificates import Certificates
from inkdigit_server.access.tokens import Tokens
from inkdigit_server.errors import ListenError, SettingsError
from inkdigit_server.settings import Settings


class Access:
    """Raises unless the settings are safe to listen with. Safe to share between threads."""

    def __init__(self, settings: Settings) -> None:
        self.ip = _resolve(settings.host)
        """The one address that every face listens on."""
        self.loopback = ipaddress.ip_address(self.ip).is_loopback
        files = settings.tls_cert, settings.tls_key, settings.tls_client_ca
        self.tls = Certificates(*files) if any(files) else None
        self.needs_token = settings.token is not None or settings.token_file is not None
        self._tokens = Tokens(settings.token, settings.token_file)
        if not (
            self.loopback or self.needs_token or settings.tls_client_ca or settings.allow_anonymous
        ):
            raise SettingsError(
                f"Anyone who can reach {settings.host} could call. Give --token-file or "
                "--tls-client-ca, or --allow-anonymous if something else keeps strangers out."
            )

    def check(self, authorization: str | None) -> None:
        """Raise unless a call with this `authorization` header may go on."""
        if self.needs_token:
            self._tokens.check(authorization or "")

    def address(self, port: int) -> str:
        return f"[{self.ip}]:{port}" if ":" in self.ip else f"{self.ip}:{port}"

    def refresh(self) -> None:
        """Follow the files of tokens and certificates."""
        self._tokens.refresh()
        if self.tls:
            self.tls.refresh()


def _resolve(host: str) -> str:
    try:
        # One address: given a name with two, gRPC is content if either of them is free.
        return str(min(socket.getaddrinfo(host.strip("[]"), 0))[-1][0])
    except (OSError, UnicodeError) as error:
        raise ListenError(f"Can't listen on {host}: {error}. Check --host.") from None
