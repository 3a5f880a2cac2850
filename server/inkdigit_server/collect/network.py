"""Finds the address by which a phone on the same network reaches this machine."""

import re
import socket
from collections.abc import Iterable
from ipaddress import IPv4Address

import psutil

from inkdigit_server.errors import ListenError

# Containers, virtual machines and tunnels, as Linux, macOS and Windows name them.
_VIRTUAL = re.compile(
    r"docker|br-|bridge|veth|virbr|lx[cd]|cni|podman|vmnet|vmware|vbox|virtualbox|u?tun|tap|wg",
    re.IGNORECASE,
)


def interfaces() -> list[tuple[str, str]]:
    """Return the name and IPv4 address of each interface that is up."""
    up = {name for name, state in psutil.net_if_stats().items() if state.isup}
    return [
        (name, each.address)
        for name, addresses in psutil.net_if_addrs().items()
        for each in addresses
        if name in up and each.family == socket.AF_INET
    ]


def local_address(found: Iterable[tuple[str, str]]) -> str:
    """Return the likeliest private address. A public one is used only when it is asked for."""
    ranked = [
        (bool(_VIRTUAL.match(name)), not text.startswith("192.168."), text)
        for name, text in found
        if (address := IPv4Address(text)).is_private
        and not (address.is_loopback or address.is_link_local)
    ]
    if not ranked:
        raise ListenError(
            "This machine is on no private network. Join the phone's Wi-Fi, or give --host."
        )
    return min(ranked)[2]
