"""The `inkdigit collect` command."""

import contextlib
import io
import secrets
import shlex
import signal
import sys
import time
from pathlib import Path

import click

from inkdigit_engine.shell.escaping import escape

_GRACE_SECONDS = 5
# The standard asks for four modules of margin.
_QR_BORDER = 4


@click.command()
@click.argument("root", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--host",
    metavar="ADDRESS",
    help="The address to listen on. By default, this machine's address on the local network.",
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=0,
    metavar="PORT",
    help="The port to listen on. By default, any free one.",
)
def collect(root: Path, host: str | None, port: int) -> None:
    """Gather labelled photos from a phone, for `inkdigit train DIR`.

    Serves a capture page behind a random link, and shows the link as a QR code. Whoever has the
    link can add images to DIR until this command ends.
    """
    from inkdigit_server.collect.folder import Folder
    from inkdigit_server.collect.network import interfaces, local_address
    from inkdigit_server.collect.site import CaptureSite
    from inkdigit_server.http.listener import Listener

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    host = host or local_address(interfaces())
    shown = local_address(interfaces()) if host in ("0.0.0.0", "::") else host
    folder, secret = Folder(root), secrets.token_urlsafe(16)
    listener = Listener(CaptureSite(folder, secret, _report), host, port)
    link = f"http://{f'[{shown}]' if ':' in shown else shown}:{listener.port}/{secret}/"
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        click.echo(f"{qr_code(link)}\nScan this with a phone on the same network, or open\n{link}")
        click.echo(f"Anyone with the link can add to {escape(str(root))}. Press Ctrl-C to finish.")
        # Unlike a wait on a lock, a sleep can be interrupted on Windows.
        while True:
            time.sleep(3600)
    except KeyboardInterrupt:
        pass
    finally:
        listener.stop(_GRACE_SECONDS)
    counts = +folder.counts()
    click.echo(f"\nImages: {counts.total():,}. Labels: {len(counts):,}.")
    if counts:
        click.echo(f"Next: inkdigit train {escape(shlex.quote(root.as_posix()))} -o mine.onnx")


def qr_code(link: str) -> str:
    import segno

    text = io.StringIO()
    segno.make_qr(link).terminal(text, compact=True, border=_QR_BORDER)
    # The blocks are the light modules. Left to a light theme, the code would be its own negative.
    lines = text.getvalue().splitlines()
    return "\n".join(click.style(line, fg="bright_white", bg="black") for line in lines)


def _report(line: str) -> None:
    # The image is stored by now, so a closed terminal must not make the phone think otherwise.
    with contextlib.suppress(OSError):
        click.echo(line)
