"""Where the servers are."""

import ipaddress
import socket
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import urlsplit

from inkdigit.errors import UsageError
from inkdigit_proto.transport import DEFAULT_PORT


class Address(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def parse_addresses(addresses: str | Iterable[str]) -> list[Address]:
    text = addresses if isinstance(addresses, str) else ",".join(addresses)
    return list(dict.fromkeys(_parse(part.strip()) for part in text.split(",")))


def _parse(address: str) -> Address:
    if "@" in address:
        # Not repeated, since what comes before the sign may be a secret.
        raise UsageError("A server's address is HOST:PORT, without `@`. Give a token on its own.")
    try:
        parts = urlsplit(f"//{address}")
        if parts.hostname and parts.netloc == address:
            return Address(parts.hostname, DEFAULT_PORT if parts.port is None else parts.port)
    except ValueError:
        pass
    raise UsageError(f"{address!r} is not a server's address. Write it as HOST:PORT.")


def is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified


def replicas(address: Address) -> int:
    """Return how many servers the name stands for. gRPC knows, but does not tell."""
    try:
        found = socket.getaddrinfo(*address, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        return 1
    # A server with both an IPv4 and an IPv6 address is one server.
    return max(Counter(family for family, *_ in set(found)).values())
