"""`inkdigit classify`."""

from typing import Any

import click

from inkdigit.cli.job import Job, run
from inkdigit.cli.options import EXIT_STATUS, job_options
from inkdigit.cli.rows import DIGITS, DigitRow


@click.command(epilog=EXIT_STATUS)
@job_options
def classify(**options: Any) -> None:
    """Read the one digit in each image.

    A PATH is an image, a folder to search with its subfolders, or a pattern such as '*.jpg'.
    """
    job = Job(**options)
    with job.open_client() as client:
        run(
            job,
            client,
            client.model_info(job.model),
            DIGITS,
            lambda paths, model: map(DigitRow.of, client.classify(paths, model=model)),
        )
