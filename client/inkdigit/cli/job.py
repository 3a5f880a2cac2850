"""Runs a reader over files and folders, with the output, resuming, report and summary."""

import os
import sqlite3
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from inkdigit import Client
from inkdigit.cli.exits import CommandError, Exit
from inkdigit.cli.formats import choose_format
from inkdigit.cli.formats.base import Format
from inkdigit.cli.locking import locked
from inkdigit.cli.options import open_client
from inkdigit.cli.output import has_content
from inkdigit.cli.report import Report
from inkdigit.cli.resume import finished_files
from inkdigit.cli.rows import Row, Shape
from inkdigit.cli.suggest import Ask, suggestions
from inkdigit.cli.summary import Tally, count_of, describe_counts, describe_errors, describe_skipped
from inkdigit.cli.worklist import Worklist
from inkdigit.cli.writing import line_writer
from inkdigit_engine.decode.formats import SUFFIXES
from inkdigit_engine.result import ModelInfo
from inkdigit_engine.shell.escaping import escape
from inkdigit_engine.shell.progress import tracked
from inkdigit_engine.shell.walk import expand, walk

_GO_ON = "Run again with --resume for the rest."


@dataclass(frozen=True)
class Job:
    """The values of `options.job_options`."""

    paths: tuple[str, ...]
    model: str | None
    format: str | None
    output: Path | None
    resume: bool
    overwrite: bool
    report: Path | None
    server: str | None
    models: Path | None
    workers: int | None

    def open_client(self, **more: Any) -> Client:
        # If an image crashed a decoder in this process, it is the first that a resumed run meets.
        return open_client(self.server, self.models, self.workers, isolate=self.resume, **more)


def run(job: Job, client: Client, model: ModelInfo, shape: Shape, ask: Ask) -> None:
    format = choose_format(job.format, job.output)(shape)
    # Checked again under the lock. This spares a wrong call the wait for the list of files.
    _is_resuming(job, format)
    tally = Tally(shape)
    with ExitStack() as stack:
        report = None
        if job.report:
            report = stack.enter_context(closing(Report(job.report, job.overwrite, shape)))

        def note(rows: Sequence[Row]) -> None:
            tally.add(rows)
            if report:
                report.add(rows)

        try:
            with closing(_find_images(job)) as work, locked(job.output):
                _write_results(job, format, model, work, ask, note)
                _say([*describe_counts(tally, model), *describe_skipped(work.skipped())])
        except sqlite3.OperationalError as error:
            raise CommandError(
                f"The list of files can't be kept: {error}. Make room in the temporary folder."
            ) from None
        except KeyboardInterrupt:
            if job.output and format.signature:
                _say([f"The finished rows are in {job.output}. {_GO_ON}"])
            raise
        if not _on_screen(job):
            _say(describe_errors(tally))
        if report:
            report.write(tally, model, (job.output or Path("results")).stem)
            _say([f"The report is in {job.report}"])
    _say(suggestions(client, job.model, model, shape, ask, tally))
    if tally.errors:
        raise click.exceptions.Exit(Exit.SOME_ERRORS)


def _write_results(
    job: Job,
    format: Format,
    model: ModelInfo,
    work: Worklist,
    ask: Ask,
    note: Callable[[Sequence[Row]], None],
) -> None:
    resuming = _is_resuming(job, format)
    if job.output and resuming:
        kept = 0
        with tracked(finished_files(job.output, format, model, work), "Resuming") as files:
            for rows in files:
                note(rows)
                kept += len(rows)
        _say([f"Kept {count_of(kept, 'row')} of {job.output}."])
    to_read = work.records(lambda paths: ask(paths, job.model))
    with (
        line_writer(job.output, format, append=resuming) as write,
        # Rows that scroll by are their own progress bar.
        tracked(to_read, "Reading", len(work), not _on_screen(job)) as records,
    ):
        for record in records:
            rows = format.shape.rows(record)
            write(format.lines(record, rows))
            note(rows)


def _is_resuming(job: Job, format: Format) -> bool:
    output = job.output
    if job.resume and job.overwrite:
        raise CommandError("--resume keeps the old rows and --overwrite drops them. Give only one.")
    if job.resume and not output:
        raise CommandError("--resume continues a file. Name it with -o.")
    if not format.streams and (not output or (os.path.exists(output) and not output.is_file())):
        raise CommandError("A workbook can only be written to a file. Name one with -o.")
    if output and output.suffix.lower() in SUFFIXES:
        raise CommandError(f"{output} is named like an image. Give -o a file for the results.")
    if not output or job.overwrite:
        return False
    old = next(filter(has_content, (output, format.working_file(output))), None)
    if old and not job.resume:
        raise CommandError(
            f"{old} is not empty. Continue it with --resume, or replace it with --overwrite."
        )
    return old is not None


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
