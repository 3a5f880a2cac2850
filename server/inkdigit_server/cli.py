"""The `inkdigit serve` command."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from inkdigit_engine.cores import usable_cores
from inkdigit_engine.errors import UnknownModelError
from inkdigit_engine.shell.environment import MODEL_VARIABLE
from inkdigit_server.settings import Settings

_PORT = click.IntRange(0, 65535)
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def _setting(flag: str, text: str, **details: Any) -> Callable[[Any], Any]:
    """An option for the field of `Settings` of the same name, with its environment variable."""
    name = flag.partition("/")[0].removeprefix("--").replace("-", "_")
    usual = {"default": getattr(Settings, name), "envvar": f"INKDIGIT_{name.upper()}"}
    return click.option(flag, help=text, show_envvar=True, **usual | details)


@click.command(context_settings={"show_default": True})
@_setting("--host", "The address to listen on. Beyond loopback, callers must be identified.")
@_setting("--grpc-port", "0 picks a free port, and logs it.", type=_PORT, metavar="PORT")
@_setting("--http-port", "0 picks a free port, and logs it.", type=_PORT, metavar="PORT")
@_setting("--http/--no-http", "Whether to serve HTTP, the web page and the metrics.")
@_setting(
    "--models",
    "A folder of .onnx models to serve beside the built-in ones. Changes take effect at once.",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
)
@_setting(
    "--default-model",
    "The model for requests that name none.",
    envvar=MODEL_VARIABLE,
    metavar="NAME",
)
@_setting(
    "--workers",
    "How many processes read images.",
    type=click.IntRange(1),
    default=usable_cores,
    show_default="one for each usable core",
    metavar="N",
)
@_setting(
    "--queue-mib",
    "How many MiB of images to hold before answering that the server is busy.",
    type=click.IntRange(1),
    metavar="N",
)
@_setting(
    "--image-seconds",
    "How long an image may hold a worker before it fails. A file to `read` has ten times this.",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
)
@_setting(
    "--grace",
    "How long accepted requests may take after SIGTERM or Ctrl-C.",
    type=click.FloatRange(0, 86400),
    metavar="SECONDS",
)
@_setting(
    "--tls-cert", "The certificate chain, as PEM, renewed as it changes. Turns TLS on.", type=_FILE
)
@_setting("--tls-key", "The certificate's private key, as PEM.", type=_FILE)
@_setting("--tls-client-ca", "Admit only clients with a certificate signed by this.", type=_FILE)
@_setting(
    "--token",
    "Bearer tokens, separated by commas. Prefer the variable: other users can see a flag.",
    metavar="TOKENS",
)
@_setting("--token-file", "Bearer tokens, one a line. Changes take effect at once.", type=_FILE)
@_setting(
    "--allow-anonymous",
    "Listen beyond loopback with neither tokens nor client certificates.",
    is_flag=True,
)
@_setting("--log-format", "How to write the log.", type=click.Choice(["text", "json"]))
@_setting("--log-requests", "Log every request, and not only the refused ones.", is_flag=True)
@_setting("--traces", "Send OpenTelemetry traces, as the OTEL_* variables say.", is_flag=True)
def serve(**options: Any) -> None:
    """Serve the models over gRPC and HTTP, with a web page."""
    from inkdigit_server.lifecycle import run

    try:
        run(Settings(**options))
    except UnknownModelError as error:
        raise click.BadParameter(str(error), param_hint="--default-model") from None
