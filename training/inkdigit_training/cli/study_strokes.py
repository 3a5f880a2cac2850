"""`inkdigit study strokes`."""

import sys
from pathlib import Path

import click


@click.command()
@click.option(
    "--data",
    default="mnist",
    show_default=True,
    help="Anything that `inkdigit train` takes, such as a folder with MNIST's IDX files.",
)
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    default="strokes-study",
    show_default=True,
    help="The folder for the tables and pictures.",
)
@click.option(
    "--size",
    "sizes",
    type=click.IntRange(1),
    multiple=True,
    default=[1, 10, 100, 1000],
    show_default=True,
    help="Examples of each label to learn from. May be repeated.",
)
@click.option("--seeds", type=click.IntRange(1), default=5, show_default=True)
def strokes(data: str, output: Path, sizes: tuple[int, ...], seeds: int) -> None:
    """Compare stroke features with pixels, HOG and a CNN, on few examples.

    Also measures how well the strokes cover the ink and how steady they are, and draws them.
    """
    from inkdigit_training.datasets import open_dataset
    from inkdigit_training.studies.held_out import with_test_split
    from inkdigit_training.studies.strokes import METHODS, scores
    from inkdigit_training.studies.strokes_report import write_report

    dataset, ascending = with_test_split(open_dataset(data)), sorted(set(sizes))
    runs = scores(dataset, ascending, seeds)
    output.mkdir(parents=True, exist_ok=True)
    length = len(METHODS) * len(ascending) * seeds
    with click.progressbar(runs, length, "Fitting", file=sys.stderr) as bar:
        finished = list(bar)
    click.echo(write_report(finished, dataset, output))
    click.echo(f"Wrote the tables and pictures to {click.format_filename(output)}", err=True)
