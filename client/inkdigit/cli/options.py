"""Options that several commands share."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import click

from inkdigit import Client
from inkdigit.cli.exits import CommandError
from inkdigit.cli.formats import FORMATS, PARQUET
from inkdigit.cli.ray_option import parse_ray_address
from inkdigit.stores import is_url
from inkdigit_engine.shell.environment import MODEL_HELP

Command: TypeAlias = Callable[..., Any]

EXIT_STATUS = (
    "Exit status: 0 when every image was read, 1 when some were errors, 2 for a wrong call, "
    "3 when the server or cluster can't be reached."
)
_FILE = click.Path(dir_okay=False, readable=False, path_type=Path)


def _together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _unless_dash(_context: click.Context, _option: click.Parameter, name: str | None) -> str | None:
    return None if name == "-" else name


def _server_option(flag: str, help: str, **settings: Any) -> Callable[[Command], Command]:
    variable = "INKDIGIT_" + flag.removeprefix("--").replace("-", "_").upper()
    return click.option(flag, envvar=variable, show_envvar=True, help=help, **settings)


client_options = _together(
    _server_option(
        "--server",
        "Ask this server, instead of working on this machine. "
        "Several, joined by commas, share the work.",
        metavar="HOST:PORT",
    ),
    click.option(
        "--token",
        help="The server's bearer token. Other users of this machine can see a flag, "
        "so prefer INKDIGIT_TOKEN or --token-file.",
    ),
    _server_option("--token-file", "A file that holds the token.", type=_FILE),
    _server_option(
        "--token-in-clear", "Let the token leave this machine without TLS.", is_flag=True
    ),
    _server_option("--tls", "Use TLS. Each of the next three implies it.", is_flag=True),
    _server_option("--ca-file", "Trust these authorities, and not the public ones.", type=_FILE),
    _server_option("--cert-file", "This client's certificate, for mutual TLS.", type=_FILE),
    _server_option("--key-file", "Its key, unless that is in --cert-file.", type=_FILE),
    click.option(
        "--models",
        type=click.Path(exists=True, file_okay=False, path_type=Path),
        metavar="DIR",
        help="A folder of .onnx models, to offer beside the built-in ones.",
    ),
)

job_options = _together(
    click.argument("paths", metavar="PATH...", nargs=-1, required=True),
    click.option(
        "-m",
        "--model",
        metavar="NAME|FILE",
        help=f"{MODEL_HELP} NAME@VERSION insists on a version.",
    ),
    click.option(
        "-o",
        "--output",
        metavar="FILE",
        callback=_unless_dash,
        help="Write the results to this file or, for Parquet, this folder or URL.",
    ),
    click.option(
        "-f",
        "--format",
        type=click.Choice([*FORMATS, PARQUET]),
        help="By default, what the output file's suffix says, or a table.",
    ),
    click.option("--resume", is_flag=True, help="Continue the output file, and retry its errors."),
    click.option("--overwrite", is_flag=True, help="Replace the output file."),
    click.option(
        "--report",
        type=_FILE,
        metavar="FILE.html",
        help="Also write a page in which to check and correct the doubtful answers.",
    ),
    client_options,
    click.option(
        "--ray",
        type=parse_ray_address,
        metavar="[ADDRESS]",
        help="Work on the Ray cluster at HOST:PORT, `auto` or RAY_ADDRESS, or else start one. "
        "A PATH may then be a URL such as s3://bucket/scans.",
    ),
    click.option(
        "--workers",
        type=click.IntRange(min=1),
        metavar="N",
        help="How many cores to use, here or on the servers. By default, all.",
    ),
)


@dataclass(frozen=True)
class Engine:
    """The values of `client_options`."""

    server: str | None
    token: str | None = field(repr=False)
    token_file: Path | None
    token_in_clear: bool
    tls: bool
    ca_file: Path | None
    cert_file: Path | None
    key_file: Path | None
    models: Path | None

    def open_client(self, **more: Any) -> Client:
        if not self.server:
            return Client(models=self.models, **more)
        if self.models:
            raise click.UsageError("With --server, give --models to `inkdigit serve`.")
        return Client(
            self.server,
            token=self.token or self._stored_token(),
            token_in_clear=self.token_in_clear,
            tls=self.tls,
            ca_file=self.ca_file,
            cert_file=self.cert_file,
            key_file=self.key_file,
            **more,
        )

    def _stored_token(self) -> str | None:
        try:
            return self.token_file.read_text("utf-8-sig", "replace") if self.token_file else None
        except OSError as error:
            # Without its name, which may be a token that was given to the wrong flag.
            raise CommandError(f"The --token-file can't be read: {error.strerror}.") from None


@dataclass(frozen=True)
class Job(Engine):
    """The values of `job_options`."""

    paths: tuple[str, ...]
    model: str | None
    format: str | None
    output: str | None
    resume: bool
    overwrite: bool
    report: Path | None
    ray: str | None
    workers: int | None

    def __post_init__(self) -> None:
        if self.resume and self.overwrite:
            raise CommandError(
                "--resume keeps the old rows and --overwrite drops them. Give only one."
            )
        if self.resume and not self.output:
            raise CommandError("--resume continues a file. Name it with -o.")
        if self.ray and self.server:
            raise CommandError("Give either --ray or --server (INKDIGIT_SERVER), and not both.")
        if any(map(is_url, self.paths)):
            if not self.ray:
                raise CommandError("Only --ray reads from a URL. Add it, or download the files.")
            if self.report:
                raise CommandError("A report needs the images here. Leave out --report.")

    def open_client(self, **more: Any) -> Client:
        # If an image crashed a decoder in this process, it is the first that a resumed run meets.
        isolate = self.resume and not self.ray
        return super().open_client(workers=self.workers, isolate=isolate, **more)
