"""Keeps other sites' pages from using the server through a visitor's browser."""

import re

from inkdigit_server.http.exchange import HttpError, Request

# Names that nobody can point at this machine from a public DNS server: an address, a name
# without dots, or one under `.localhost`.
_OWN_HOST = re.compile(rb"(?:[\d.]+|\[[\w:.%]+\]|[\w-]*|[\w.-]+\.localhost)(?::\d*)?\s*", re.I)


def check_origin(request: Request) -> None:
    """A browser names the page in `Origin` on every POST, and whenever it could read the reply."""
    headers = request.headers
    if (
        (origin := headers.get(b"origin")) is not None
        and origin.partition(b"://")[2] != headers.get(b"host")
        # The browser's own verdict, which survives a proxy that rewrites Host.
        and headers.get(b"sec-fetch-site") != b"same-origin"
    ):
        raise HttpError(
            403, "Pages of other sites may not call this server. Call it from a backend."
        )


def check_host(request: Request, own_name: bytes, proxied: bool) -> None:
    """Refuse DNS rebinding, by which a stranger's page gets the server for its own origin.

    A `proxied` server may have any name. Rebinding can't work over HTTPS, so there only
    pages on plain HTTP are held to the rule.
    """
    if proxied and not request.headers.get(b"origin", b"").startswith(b"http:"):
        return
    host = request.headers.get(b"host", b"")
    if not _OWN_HOST.fullmatch(host) and host.partition(b":")[0].lower() != own_name:
        raise HttpError(
            403,
            "A server without a token or TLS does not answer to this host name. "
            "Use localhost or its IP address, or start it with --token-file.",
        )
