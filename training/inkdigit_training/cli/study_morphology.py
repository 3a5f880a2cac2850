"""`inkdigit study morphology`."""

from pathlib import Path
from typing import TYPE_CHECKING, cast

import click

from inkdigit_training.cli.outputs import check_destination

if TYPE_CHECKING:
    from inkdigit_training.fitting import Epoch
    from inkdigit_training.networks.closing import ClosingNetwork


@click.command()
@click.option("--data", default="mnist", show_default=True, help="A dataset's name or path.")
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    default="morphology-study",
    show_default=True,
    help="The folder for the table, the pictures and the model.",
)
@click.option(
    "--digits",
    type=click.IntRange(10),
    default=20_000,
    show_default=True,
    help="How many to close and split 90/10.",
)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
def morphology(data: str, output: Path, digits: int, seed: int) -> None:
    """Find whether a network can tell how strongly a digit was closed.

    This also rebuilds the model `closing-radius`. A stopped run goes on where it was.
    """
    from inkdigit_engine.classifier import Classifier
    from inkdigit_training.datasets import open_dataset
    from inkdigit_training.studies import morphology as study
    from inkdigit_training.studies.morphology_report import write_report

    check_destination(output / "morphology.md", overwrite=True)
    dataset = open_dataset(data)
    splits = study.splits_of(dataset, digits, seed)
    networks = {}
    for name in (study.BETTER, study.REFERENCE):
        click.echo(f"Fitting {name} to {len(splits.training):,} images", err=True)
        networks[name] = study.fitted(name, splits, seed, output, _show)
    better = cast("ClosingNetwork", networks[study.BETTER])
    model = output / f"{study.MODEL_NAME}.onnx"
    study.export_better(better, splits, dataset.sources, model)
    classifier = Classifier.from_file(model)
    scored = {
        name: study.answers_of(networks[study.REFERENCE], classifier, examples)
        for name, examples in splits.scored.items()
    }
    click.echo(write_report(scored, better.closings.shapes().detach().numpy(), output))
    click.echo(f"Wrote the table, pictures and model to {click.format_filename(output)}", err=True)


def _show(epoch: "Epoch") -> None:
    click.echo(f"  epoch {epoch.number}: loss {epoch.loss:.3f}, {epoch.accuracy:.1%}", err=True)
