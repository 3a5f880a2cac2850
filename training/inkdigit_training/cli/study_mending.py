"""`inkdigit study mending`."""

import random
from pathlib import Path

import click

from inkdigit_training.cli.outputs import check_destination

_SCORED = 2_000
_TRAINED_ON = 10_000


@click.command()
@click.argument("photos", nargs=-1)
@click.option("--data", default="mnist", show_default=True, help="A dataset's name or path.")
@click.option("--model", default="", help="The model that reads the mended ink: a name or a file.")
@click.option("--seeds", type=click.IntRange(2), default=5, show_default=True)
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    default="mending-study",
    show_default=True,
    help="The folder for the tables.",
)
def mending(photos: tuple[str, ...], data: str, model: str, seeds: int, output: Path) -> None:
    """Find whether closing helps, to mend broken strokes or as augmentation.

    It scores digits of --data, whole and broken, and each labelled set of PHOTOS.
    """
    from inkdigit_engine.catalog import Catalog
    from inkdigit_engine.model_file import Input
    from inkdigit_training.datasets import Sample, examples_for, open_dataset
    from inkdigit_training.studies import mending as study
    from inkdigit_training.studies.held_out import with_test_split

    def some(samples: tuple[Sample, ...], most: int) -> list[Sample]:
        return random.Random(0).sample(samples, min(most, len(samples)))

    check_destination(output / "mending.md", overwrite=True)
    classifier = Catalog().get_or_open(model)
    if classifier.spec.input.preprocessing != Input().preprocessing:
        raise click.UsageError(f"{model} does not find ink, so has none to mend. Try latin.")
    others = {dataset.name: list(dataset.samples) for dataset in map(open_dataset, photos)}
    dataset = with_test_split(open_dataset(data))
    labels, whole = dataset.labels, some(dataset.test, _SCORED)
    broken = study.broken_sets(examples_for(whole, Input(), labels), labels, seed=0)
    sets = {"whole": whole} | broken | others
    training = examples_for(some(dataset.samples, _TRAINED_ON), Input(), labels)
    tables = (
        study.mending_table(classifier, sets),
        study.augmentation_table(training, sets, labels, seeds),
    )
    text = "\n".join(tables)
    output.mkdir(parents=True, exist_ok=True)
    (output / "mending.md").write_text(text, encoding="utf-8")
    click.echo(text)
