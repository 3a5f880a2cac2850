"""`inkdigit evaluate`."""

from pathlib import Path

import click

from inkdigit_engine.shell.environment import MODEL_HELP, MODEL_VARIABLE
from inkdigit_training.cli.outputs import (
    FILE,
    check_destination,
    echo_lines,
    skipped_lines,
    writing,
)

_JSON_START = b'{\n  "model": {\n    "name":'


@click.command(short_help="Measure how well a model reads labelled images.")
@click.argument("data")
@click.option(
    "-m",
    "--model",
    envvar=MODEL_VARIABLE,
    help=MODEL_HELP,
)
@click.option(
    "--models",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="A folder of .onnx models, to offer beside the built-in ones.",
)
@click.option("--all", "everything", is_flag=True, help="Use every image, not just the test split.")
@click.option(
    "--json",
    "json_file",
    type=FILE,
    metavar="FILE",
    help="Also write every figure and mistake as JSON. With -, print that instead of the summary.",
)
@click.option(
    "--report", type=FILE, metavar="FILE.html", help="Also write a page that shows the mistakes."
)
@click.option("--overwrite", is_flag=True, help="Replace files that are not earlier evaluations.")
def evaluate(
    data: str,
    model: str | None,
    models: Path | None,
    everything: bool,
    json_file: Path | None,
    report: Path | None,
    overwrite: bool,
) -> None:
    """Measure how well a model reads labelled images, and show its mistakes.

    DATA is any dataset that `inkdigit pack` takes or makes. If it has a test split, that is used.
    """
    import msgspec

    from inkdigit_engine.catalog import Catalog
    from inkdigit_engine.shell.progress import counting
    from inkdigit_training.datasets import open_dataset
    from inkdigit_training.evaluation import Part, read_all, summarise
    from inkdigit_training.evaluation.page import SIGNATURE, render_page
    from inkdigit_training.evaluation.terminal import summary_lines

    json_only = json_file == Path("-")
    if json_file and not json_only:
        check_destination(json_file, overwrite, _JSON_START)
    if report:
        check_destination(report, overwrite, SIGNATURE.encode())
    if report and json_file and report.resolve() == json_file.resolve():
        raise click.UsageError("Give --json and --report different files.")

    classifier = Catalog(models).get_or_open(model or "")
    dataset = open_dataset(data)
    part: Part = "test" if dataset.test and not everything else "all"
    samples = dataset.test if part == "test" else dataset.samples + dataset.test
    readings = []
    with counting("Reading", len(samples)) as advance:
        for reading in read_all(classifier, samples):
            readings.append(reading)
            advance()
    evaluation = summarise(readings, classifier, dataset, part)

    if report:
        page = render_page(evaluation, samples, classifier.spec.input)
        with writing(report) as file:
            file.write(page.encode())
    if json_file:
        content = msgspec.json.format(msgspec.json.encode(evaluation)) + b"\n"
        if json_only:
            click.echo(content, nl=False)
            return
        with writing(json_file) as file:
            file.write(content)
    skipped = skipped_lines(dataset.skipped, "--json lists them all.")
    echo_lines([*summary_lines(evaluation), *skipped])
