"""`inkdigit compare`."""

import math
import sys
from collections.abc import Callable
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeAlias

import click

from inkdigit_training.cli.outputs import check_destination
from inkdigit_training.errors import DataError, NetworkError

if TYPE_CHECKING:
    from inkdigit_training.studies.comparison import Contest

Optimiser: TypeAlias = Literal["adam", "sgd", "muon"]
_RATES: dict[Optimiser, float] = {"adam": 0.001, "sgd": 0.01, "muon": 0.001}
_PERCEPTRONS = tuple(f"perceptron-{number}" for number in (1, 2, 3, 4))


def _with_number(text: str, parse: Callable[[str], float], default: float) -> tuple[str, float]:
    """Return the parts of NAME or NAME@NUMBER."""
    name, given, number = text.partition("@")
    try:
        value = parse(number) if given else default
    except ValueError:
        value = 0
    if not 0 < value < math.inf:
        raise click.UsageError(f"{text}: write epochs or a rate above 0, as in deep@5 or sgd@0.1.")
    return name, value


def _optimiser(text: str) -> tuple[Optimiser, float]:
    for name, rate in _RATES.items():
        if text.lower().partition("@")[0] == name:
            return name, _with_number(text, float, rate)[1]
    raise click.UsageError(f"{text}: the optimisers are {', '.join(_RATES)}.")


@click.command()
@click.argument("data")
@click.argument("networks", nargs=-1)
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    default="comparison",
    show_default=True,
    help="The folder for the table, the curves and the models.",
)
@click.option("--epochs", type=click.IntRange(1), default=10, show_default=True)
@click.option(
    "--optimiser",
    "optimisers",
    multiple=True,
    default=["adam"],
    show_default=True,
    metavar="NAME[@RATE]",
    help=f"{', '.join(f'{name} (at {rate})' for name, rate in _RATES.items())}. May be repeated.",
)
@click.option("--batch-size", type=click.IntRange(2), default=256, show_default=True)
@click.option("--seeds", type=click.IntRange(1), default=1, help="Train each this many times.")
@click.option("--photos", metavar="DATA", help="Labelled photos, to be scored as well.")
@click.option("--resume", is_flag=True, help="Keep the folder's finished runs, if they match.")
def compare(
    data: str,
    networks: tuple[str, ...],
    output: Path,
    epochs: int,
    optimisers: tuple[str, ...],
    batch_size: int,
    seeds: int,
    photos: str | None,
    resume: bool,
) -> None:
    """Train networks on the same data, and tabulate their size, accuracy and speed.

    DATA is anything that `inkdigit train` takes. Each of NETWORKS is a name or module:Class, and
    NAME@5 gives that one 5 epochs. The default is the four perceptrons.
    """
    entrants = dict.fromkeys(_with_number(text, int, epochs) for text in networks or _PERCEPTRONS)
    rates = dict.fromkeys(map(_optimiser, optimisers))
    check_destination(output / "comparison.md", overwrite=True)

    from inkdigit_engine.model_file import ModelSpec
    from inkdigit_training.fitting import Schedule
    from inkdigit_training.misfits import check_fit
    from inkdigit_training.networks import find_architecture
    from inkdigit_training.studies.comparison import run, tiles_of
    from inkdigit_training.studies.comparison_report import write_report

    architectures = {name: find_architecture(name) for name, _ in entrants}
    contest = _contest(data, photos)
    labels = contest.dataset.labels
    for name, architecture in architectures.items():
        try:
            check_fit(architecture.built(len(labels)), ModelSpec(labels, architecture.input))
        except NetworkError as error:
            raise NetworkError(f"{name}: {error}") from None
    output.mkdir(parents=True, exist_ok=True)
    tiles_for = cache(partial(tiles_of, contest))
    runs = []
    for (name, length), (optimiser, rate), seed in product(entrants, rates, range(seeds)):
        schedule = Schedule(
            int(length), batch_size, rate, optimiser, 0, smoothing=0, anneal=False, seed=seed
        )
        architecture = architectures[name]
        tiles = tiles_for(architecture.input)
        title = f"{name}, {optimiser} {rate:g}, seed {seed}"
        with click.progressbar(length=schedule.epochs, label=title, file=sys.stderr) as bar:
            runs.append(
                run(
                    architecture,
                    schedule,
                    contest,
                    tiles,
                    output,
                    resume=resume,
                    on_epoch=lambda _: bar.update(1),
                )
            )
    click.echo(write_report(runs, output))
    click.echo(f"Wrote the table, curves and models to {click.format_filename(output)}", err=True)


def _contest(data: str, photos: str | None) -> "Contest":
    from inkdigit_training.datasets import match_labels, open_dataset
    from inkdigit_training.studies.comparison import Contest
    from inkdigit_training.studies.held_out import with_test_split

    dataset = with_test_split(open_dataset(data))
    click.echo(
        f"{len(dataset.samples):,} images to train on, {len(dataset.test):,} to test on, "
        f"{len(dataset.skipped):,} files skipped",
        err=True,
    )
    if photos is None:
        return Contest(dataset)
    opened = open_dataset(photos)
    known = match_labels(opened.labels, dataset.labels)
    offered = opened.samples + opened.test
    scored = tuple(sample for sample in offered if sample.label in known)
    if not scored:
        raise DataError(f"{photos}: none of its labels is among those of {data}.")
    others = len(offered) - len(scored)
    click.echo(f"{len(scored):,} photos to score, {others:,} left out for their label", err=True)
    return Contest(dataset, scored)
