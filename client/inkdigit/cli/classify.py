"""`inkdigit classify`."""

from typing import Any

import click

from inkdigit.cli.job import Inquiry, run
from inkdigit.cli.options import EXIT_STATUS, Job, job_options
from inkdigit.cli.ray_option import JobCommand
from inkdigit.cli.rows import DIGITS, DigitRow
from inkdigit_engine.work.questions import Classify


@click.command(cls=JobCommand, epilog=EXIT_STATUS)
@job_options
def classify(**options: Any) -> None:
    """Read the one digit in each image.

    A PATH is an image, a folder to search with its subfolders, or a pattern such as '*.jpg'.
    """
    job = Job(**options)
    with job.open_client() as client:
        inquiry = Inquiry(
            client.model_info(job.model),
            Classify(),
            lambda paths, model: client.classify(paths, model=model),
            DigitRow.of,
            DIGITS,
        )
        run(job, client, inquiry)
