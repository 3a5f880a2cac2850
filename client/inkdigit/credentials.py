"""How the client proves who it is, and checks who the server is."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TypeAlias

import grpc

from inkdigit.addresses import Address, is_loopback
from inkdigit.errors import UsageError

FileName: TypeAlias = str | os.PathLike[str] | None
Metadata: TypeAlias = tuple[tuple[str, str], ...]

TOKEN_VARIABLE = "INKDIGIT_TOKEN"


def tls_credentials(
    tls: bool, ca_file: FileName, cert_file: FileName, key_file: FileName
) -> grpc.ChannelCredentials | None:
    """Any of the files turns TLS on."""
    if not (tls or ca_file or cert_file or key_file):
        return None
    if key_file and not cert_file:
        raise UsageError("A key needs its certificate. Give `cert_file` (--cert-file) too.")
    files = ca_file, key_file or cert_file, cert_file
    try:
        ca, key, cert = (Path(file).read_bytes() if file else None for file in files)
    except OSError as error:
        raise UsageError(f"{error.filename}: {error.strerror}.") from None
    _check_pem(*files)
    return grpc.ssl_channel_credentials(ca, key, cert)


def _check_pem(ca: FileName, key: FileName, cert: FileName) -> None:
    """gRPC would report a bad file as a server that is not available."""
    import ssl

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    fault = f"{ca} is not a file of PEM certificates."
    try:
        if ca:
            context.load_verify_locations(ca)
        fault = f"{cert} needs to be a PEM certificate, with its unencrypted key in {key}."
        if cert:
            context.load_cert_chain(cert, key, password="")
    except ssl.SSLError:
        raise UsageError(fault) from None


def authorization(token: str | None, in_clear_to: Iterable[Address]) -> Metadata:
    """Return what goes with each call. Of several tokens, as a server lists them, the first."""
    text = os.environ.get(TOKEN_VARIABLE, "") if token is None else token
    listed = re.sub(r"(?m)^\s*#.*", "", text)
    if not (tokens := listed.replace(",", " ").split()):
        return ()
    # gRPC's own refusal would quote the token.
    if not re.fullmatch(r"[!-~]+", tokens[0]):
        raise UsageError("The token has characters that are not ASCII. Copy it again.")
    for address in in_clear_to:
        if not is_loopback(address.host):
            raise UsageError(
                f"The token would go to {address} unencrypted. Give `tls` or `ca_file` (--tls, "
                "--ca-file) or, on a network that you trust, `token_in_clear` (--token-in-clear)."
            )
    return (("authorization", f"Bearer {tokens[0]}"),)
