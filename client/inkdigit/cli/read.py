"""`inkdigit read`."""

from typing import Any

import click
from msgspec.structs import replace

from inkdigit.cli.form_rows import form_shape
from inkdigit.cli.job import Inquiry, run
from inkdigit.cli.number_rows import NUMBERS, FileNumbers, settings_cell
from inkdigit.cli.options import EXIT_STATUS, Job, job_options
from inkdigit.cli.ray_option import JobCommand
from inkdigit.read_settings import ReadSettings, read_question
from inkdigit_engine.limits import MAX_PAGES
from inkdigit_engine.reading_result import ROTATIONS, Digits, Region
from inkdigit_engine.shell.digits import parse_digits
from inkdigit_engine.shell.regions import FORM, parse_region, parse_table

# A server answers only when the last page of a file is read, perhaps after others' files.
_TIMEOUT_SECONDS = 5.0 * MAX_PAGES


@click.command(cls=JobCommand, epilog=EXIT_STATUS)
@job_options
@click.option(
    "--digits",
    type=parse_digits,
    metavar="N|MIN-MAX",
    help="How many digits each number has. Points and other signs are not counted.",
)
@click.option(
    "--region",
    "regions",
    type=parse_region,
    multiple=True,
    metavar=FORM,
    help="Read only this box of each page, into a column of its own. Repeat it for each box. "
    "In pixels or, if none of the four is over 1, in shares of the page.",
)
@click.option(
    "--table",
    type=parse_table,
    default="",
    metavar="NAME,NAME,...",
    help="Read the ruled table on each page, row by row. Give each of its columns a name, from "
    "the left, or nothing to leave it out: roll,,maths,english",
)
@click.option(
    "--rotate",
    type=click.Choice(ROTATIONS),
    help="Degrees clockwise that turn the pages upright. "
    "By default it is worked out for each page, or 0 with --region.",
)
def read(
    digits: Digits | None,
    regions: tuple[Region, ...],
    table: tuple[str, ...],
    rotate: int | None,
    **options: Any,
) -> None:
    """Read the numbers in each image: an amount, a row, or whole pages.

    A PATH is an image or a PDF, a folder to search with its subfolders, or a pattern such as
    '*.jpg'.
    """
    job = Job(**options)
    settings = ReadSettings(digits=digits, regions=regions, rotate=rotate, table=table)
    # Wrong settings are refused before the output is touched.
    question = read_question(settings)
    cell = settings_cell(question.options)
    with job.open_client(timeout=_TIMEOUT_SECONDS) as client:
        info = client.reader_info(job.model)
        names = [region.name for region in regions] or list(filter(None, table))
        ascii = not "".join(info.labels).isascii()
        inquiry = Inquiry(
            info,
            question,
            lambda paths, model: client.read(paths, model=model, **settings),
            lambda reading: replace(FileNumbers.of(reading), settings=cell),
            form_shape(names, ascii, bool(table)) if names else NUMBERS,
            cell,
        )
        run(job, client, inquiry)
