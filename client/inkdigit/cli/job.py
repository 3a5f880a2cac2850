"""Runs a reader over files and folders, with the output, resuming, report and summary."""

import sqlite3
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import click

from inkdigit import Client, ModelVersionError, ServerError
from inkdigit.cli.destination import Destination
from inkdigit.cli.exits import CommandError, Exit
from inkdigit.cli.formats import PARQUET, choose_format
from inkdigit.cli.lines import Lines
from inkdigit.cli.locking import locked
from inkdigit.cli.on_ray import cluster_answers
from inkdigit.cli.options import Job
from inkdigit.cli.report import Report
from inkdigit.cli.resume import Sieve
from inkdigit.cli.rows import Reader, Record, Row, Shape
from inkdigit.cli.sources import Sources
from inkdigit.cli.suggest import suggestions
from inkdigit.cli.summary import Tally, count_of, describe_counts, describe_errors, describe_skipped
from inkdigit.cli.worklist import Worklist
from inkdigit.stores import is_url, without_secrets
from inkdigit.versions import pinned
from inkdigit_engine.result import ModelInfo
from inkdigit_engine.shell.escaping import escape
from inkdigit_engine.shell.progress import tracked
from inkdigit_engine.shell.walk import Found
from inkdigit_engine.work.questions import Question

_GO_ON = "Run again with --resume for the rest."
_SURELY_WORTH_WORKERS = 5000


class Inquiry(NamedTuple):
    """What a command asks about each file, and how it records the answer."""

    model: ModelInfo
    question: Question[Any]
    answers: Callable[[Iterable[str], str | None], Iterator[Any]]
    """Has the client answer for these paths, under that model."""
    record: Callable[[Any], Record]
    shape: Shape
    settings: str | None = None

    def ask(self, paths: Iterable[str], model: str | None) -> Iterator[Record]:
        return map(self.record, self.answers(paths, model))


def run(job: Job, client: Client, inquiry: Inquiry) -> None:
    model, shape = inquiry.model, inquiry.shape
    output = _destination(job, shape)
    # Checked again under the lock. This spares a wrong call the wait for the list of files.
    _is_resuming(job, output)
    tally = Tally(shape)
    with ExitStack() as stack:
        report = None
        if job.report:
            report = stack.enter_context(closing(Report(job.report, job.overwrite, shape)))

        def note(rows: Sequence[Row]) -> None:
            tally.add(rows)
            if report:
                report.add(rows)

        sources = Sources(job.paths)
        try:
            with closing(_find_images(job, sources, client)) as work, locked(output.path):
                _write_results(job, inquiry, sources, work, output, note)
                _say([*describe_counts(tally, model), *describe_skipped(work.skipped())])
        except sqlite3.OperationalError as error:
            raise CommandError(
                f"The list of files can't be kept: {error}. Make room in the temporary folder."
            ) from None
        except (KeyboardInterrupt, ServerError, ModelVersionError) as error:
            if output.resumable and (tally.counts or isinstance(error, KeyboardInterrupt)):
                swapped = isinstance(error, ModelVersionError)
                advice = _swapped(model) if swapped else _GO_ON
                _say([f"The finished rows are in {output.name}. {advice}"])
            raise
        if not _on_screen(job):
            _say(describe_errors(tally))
        if report:
            report.write(tally, model, Path(output.name if job.output else "results").stem)
            _say([f"The report is in {job.report}"])
    _say(suggestions(client, job.model, model, shape, inquiry.ask, tally))
    if tally.errors:
        raise click.exceptions.Exit(Exit.SOME_ERRORS)


def _write_results(
    job: Job,
    inquiry: Inquiry,
    sources: Sources,
    work: Worklist,
    output: Destination,
    note: Callable[[Sequence[Row]], None],
) -> None:
    if resuming := _is_resuming(job, output):
        sieve = Sieve(output.name, inquiry.model, inquiry.settings, work, sources.may_exist)
        kept = 0
        with tracked(output.finished_files(sieve), "Resuming") as files:
            for rows in files:
                note(rows)
                kept += len(rows)
        _say([f"Kept {count_of(kept, 'row')} of {output.name}."])
    count = len(work)
    with (
        # First, so that a cluster that can't be used costs no earlier results.
        _reader(job, inquiry, sources, count) as read,
        output.writer(append=resuming) as write,
        # Rows that scroll by are their own progress bar.
        tracked(work.records(read), "Reading", count, not _on_screen(job)) as records,
    ):
        for record in records:
            rows = inquiry.shape.rows(record)
            write(record, rows)
            note(rows)


@contextmanager
def _reader(job: Job, inquiry: Inquiry, sources: Sources, count: int) -> Iterator[Reader]:
    if job.ray and count:
        with cluster_answers(job, inquiry.model, inquiry.question, sources, count) as answers:
            yield lambda paths: map(inquiry.record, answers(paths))
    else:
        # A server's models may be swapped at any time, and one output must not mix versions.
        yield lambda paths: inquiry.ask(paths, pinned(inquiry.model) if job.server else job.model)


def _destination(job: Job, shape: Shape) -> Destination:
    if job.output and (
        job.format == PARQUET
        or (not job.format and (is_url(job.output) or _is_named_for_parquet(job, job.output)))
    ):
        from inkdigit.cli.parquet import Parquet

        return Parquet(job.output, shape)
    if job.format == PARQUET:
        raise CommandError("Parquet goes into a folder. Name one with -o.")
    if job.output and is_url(job.output):
        raise CommandError("Only Parquet can be written to an object store. Leave out --format.")
    path = Path(job.output) if job.output else None
    return Lines(path, choose_format(job.format, path)(shape))


def _is_named_for_parquet(job: Job, output: str) -> bool:
    suffix = Path(output).suffix.lower()
    return suffix == f".{PARQUET}" or bool(job.ray and not suffix)


def _is_resuming(job: Job, output: Destination) -> bool:
    old = output.occupied()
    if old and not (job.resume or job.overwrite):
        raise CommandError(
            f"{old} is not empty. Continue it with --resume, or replace it with --overwrite."
        )
    return bool(old and job.resume)


def _find_images(job: Job, sources: Sources, client: Client) -> Worklist:
    with tracked(sources, "Finding images") as found:
        work = Worklist(found if job.ray else _warming(client, found))
    if not work:
        with closing(work):
            nothing = f"There are no images in {without_secrets(job.paths[0])}."
            raise CommandError(" ".join([nothing, *describe_skipped(work.skipped())]))
    return work


def _warming(client: Client, found: Iterable[Found]) -> Iterator[Found]:
    """Workers start on the other cores while a long list is still being made."""
    images = 0
    for each in found:
        images += not each.skipped
        if images == _SURELY_WORTH_WORKERS:
            client.warm_up()
        yield each


def _swapped(model: ModelInfo) -> str:
    return (
        f"They are by {pinned(model)}. Put that version back and run again with --resume, "
        "or use --overwrite to read everything with the new one."
    )


def _on_screen(job: Job) -> bool:
    return not job.output and sys.stdout.isatty()


def _say(lines: Iterable[str]) -> None:
    for line in lines:
        click.echo(escape(line), err=True)
