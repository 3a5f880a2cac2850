"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import click

from inkdigit import Client
from inkdigit.cli.formats import FORMATS
from inkdigit_engine.shell.environment import MODEL_HELP

Command: TypeAlias = Callable[..., Any]

EXIT_STATUS = (
    "Exit status: 0 when every image was read, 1 when some were errors, 2 for a wrong call, "
    "3 when the server can't be reached."
)
_FILE = click.Path(dir_okay=False, readable=False, path_type=Path)


def _together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _file_or_none(
    _context: click.Context, _option: click.Parameter, path: Path | None
) -> Path | None:
    return None if path == Path("-") else path


client_options = _together(
    click.option(
        "--server", metavar="HOST:PORT", help="Ask this server, instead of working on this machine."
    ),
    click.option(
        "--models",
        type=click.Path(exists=True, file_okay=False, path_type=Path),
        metavar="DIR",
        help="A folder of .onnx models, to offer beside the built-in ones.",
    ),
)

job_options = _together(
    click.argument("paths", metavar="PATH...", nargs=-1, required=True),
    click.option("-m", "--model", metavar="NAME|FILE", help=MODEL_HELP),
    click.option(
        "-o", "--output", type=_FILE, callback=_file_or_none, help="Write the results to this file."
    ),
    click.option(
        "-f",
        "--format",
        type=click.Choice(list(FORMATS)),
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
        "--workers",
        type=click.IntRange(min=1),
        metavar="N",
        help="How many cores to use. By default, all.",
    ),
)


def open_client(
    server: str | None, models: Path | None, workers: int | None = None, **more: Any
) -> Client:
    if server and (models or workers):
        raise click.UsageError("With --server, give --models and --workers to `inkdigit serve`.")
    return Client(server, models=models, workers=workers, **more)
