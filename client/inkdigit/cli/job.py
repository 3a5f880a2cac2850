"""Runs a reader over files and folders, with the output, resuming, report and summary."""

import sqlite3
import sys
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import click

from inkdigit import Client
from inkdigit.cli.exits import CommandError, Exit
from inkdigit.cli.formats import choose_format
from inkdigit.cli.output import has_content, row_writer
from inkdigit.cli.report import Report
from inkdigit.cli.resume import finished_rows
from inkdigit.cli.rows import Reader, Row
from inkdigit.cli.suggest import suggest_model
from inkdigit.cli.summary import Tally, count_of, describe_counts, describe_errors, describe_skipped
from inkdigit.cli.worklist import Worklist
from inkdigit_engine.result import ModelInfo
from inkdigit_engine.shell.escaping import escape
from inkdigit_engine.shell.progress import tracked
from inkdigit_engine.shell.walk import expand, walk


@dataclass(frozen=True)
class Job:
    """The values of `options.job_options`."""

    paths: tuple[str, ...]
    format: str | None
    output: Path | None
    resume: bool
    overwrite: bool
    report: Path | None


def run(job: Job, client: Client, model: ModelInfo, row_type: type[Row], read: Reader) -> None:
    format = choose_format(job.format, job.output)(row_type)
    resuming = _is_resuming(job)
    report = Report(job.report, job.overwrite) if job.report else None
    tally = Tally()

    def note(row: Row) -> None:
        tally.add(row)
        if report:
            report.add(row)

    try:
        with closing(_find_images(job)) as work:
            if job.output and resuming:
                with tracked(finished_rows(job.output, format, model, work), "Resuming") as rows:
                    for row in rows:
                        note(row)
                _say([f"Kept {count_of(tally.counts.total(), 'row')} of {job.output}."])
            with (
                row_writer(job.output, format, append=resuming) as write,
                # Rows that scroll by are their own progress bar.
                tracked(work.rows(read), "Reading", len(work), not _on_screen(job)) as rows,
            ):
                for row in rows:
                    write(row)
                    note(row)
            _say([describe_counts(tally.counts, model), *describe_skipped(work.skipped())])
    except sqlite3.OperationalError as error:
        raise CommandError(
            f"The list of files can't be kept: {error}. Make room in the temporary folder."
        ) from None
    except KeyboardInterrupt:
        if job.output and format.signature:
            _say([f"The finished rows are in {job.output}. Run again with --resume for the rest."])
        raise

    if not _on_screen(job):
        _say(describe_errors(tally))
    if report:
        report.write(tally.counts, model)
        _say([f"The report is in {job.report}"])
    if advice := suggest_model(client, model, tally):
        _say([advice])
    if tally.errors:
        raise click.exceptions.Exit(Exit.SOME_ERRORS)


def _is_resuming(job: Job) -> bool:
    if job.resume and job.overwrite:
        raise CommandError("--resume keeps the old rows and --overwrite drops them. Give only one.")
    if job.resume and not job.output:
        raise CommandError("--resume continues a file. Name it with -o.")
    if not job.output or job.overwrite or not has_content(job.output):
        return False
    if not job.resume:
        raise CommandError(
            f"{job.output} is not empty. Continue it with --resume, or replace it with --overwrite."
        )
    return True


def _find_images(job: Job) -> Worklist:
    with tracked(walk(expand(job.paths)), "Finding images") as found:
        work = Worklist(found)
    if not work:
        with closing(work):
            skipped = describe_skipped(work.skipped())
            raise CommandError(" ".join([f"There are no images in {job.paths[0]}.", *skipped]))
    return work


def _on_screen(job: Job) -> bool:
    return not job.output and sys.stdout.isatty()


def _say(lines: Iterable[str]) -> None:
    for line in lines:
        click.echo(escape(line), err=True)
