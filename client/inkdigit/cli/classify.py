"""`inkdigit classify`."""

from pathlib import Path
from typing import Any

import click

from inkdigit.cli.options import client_options, job_options, open_client
from inkdigit.cli.rows import DigitRow


@click.command()
@click.option(
    "-m",
    "--model",
    metavar="NAME|FILE",
    help="A name from `inkdigit models`, or an .onnx file. INKDIGIT_MODEL sets the default.",
)
@job_options
@client_options
@click.option(
    "--workers",
    type=click.IntRange(min=1),
    metavar="N",
    help="How many cores to use. By default, all.",
)
def classify(
    model: str | None, server: str | None, models: Path | None, workers: int | None, **job: Any
) -> None:
    """Read the one digit in each image.

    A PATH is an image, a folder to search with its subfolders, or a pattern such as '*.jpg'.

    Exit status: 0 when every image was read, 1 when some were errors, 2 for a wrong call,
    3 when the server can't be reached.
    """
    from inkdigit.cli.job import Job, run

    with open_client(server, models, workers) as client:
        run(
            Job(**job),
            client,
            client.model_info(model),
            DigitRow,
            lambda paths: map(DigitRow.of, client.classify(paths, model=model)),
        )
