"""`inkdigit train`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from inkdigit_training.cli.outputs import FILE, echo_lines, skipped_lines

if TYPE_CHECKING:
    from inkdigit_training.fitting import Epoch
    from inkdigit_training.trainer import Outcome

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
_FOR_DATA = ("network", "base", "epochs", "description", "keep_checkpoint")
_FOR_RECIPES = ("sets", "fonts", "share")


@click.command(short_help="Train a model on your own images.")
@click.argument("data", required=False)
@click.option("-o", "--output", type=FILE, metavar="MODEL.onnx", help="The new model.")
@click.option("--from", "base", metavar="MODEL", help="Fine-tune a built-in model or a file.")
@click.option("--network", metavar="NAME", help="Such as quick or bhdr, or your own module:Class.")
@click.option("--epochs", type=click.IntRange(1), help="By default, what suits the network.")
@click.option("--description", default="", help="What `inkdigit models` says of it.")
@click.option("--keep-checkpoint", is_flag=True, help="Keep the last checkpoint.")
@click.option("--seed", type=click.IntRange(0, 2**32), default=0, help="Gives another run.")
@click.option("--overwrite", is_flag=True, help="Replace the model if it exists.")
@click.option("--recipe", metavar="NAME", help="Rebuild a built-in model, in place of DATA.")
@click.option("--data", "sets", type=_FOLDER, help="The folder of a recipe's datasets.")
@click.option("--fonts", type=_FOLDER, help="A recipe's fonts. By default, /usr/share/fonts.")
@click.option(
    "--share",
    type=click.FloatRange(0, min_open=True),
    default=1.0,
    help="How much of a recipe's usual training to do.",
)
def train(
    data: str | None,
    output: Path | None,
    base: str | None,
    network: str | None,
    epochs: int | None,
    description: str,
    keep_checkpoint: bool,
    seed: int,
    overwrite: bool,
    recipe: str | None,
    sets: Path | None,
    fonts: Path | None,
    share: float,
) -> None:
    """Train a model on your own images, from 5 for each label upward.

    DATA is a folder with a folder for each label, or any other dataset that `pack` takes. If
    training is interrupted, the same command goes on where it stopped.
    """
    if recipe and not data and sets:
        _refuse(_FOR_DATA, "does not go with --recipe")
        output = output or Path(f"{recipe}.onnx")
    elif data and not recipe and output:
        _refuse(_FOR_RECIPES, "goes only with --recipe")
    else:
        raise click.UsageError("Give either DATA and -o MODEL.onnx, or --recipe and --data.")

    from inkdigit_training import trainer
    from inkdigit_training.curves import plot_curves
    from inkdigit_training.datasets import open_dataset
    from inkdigit_training.export import check_model_path
    from inkdigit_training.rebuilding import rebuild

    check_model_path(output, overwrite)
    if recipe and sets:
        fonts = fonts or Path("/usr/share/fonts")
        outcome = rebuild(
            recipe, sets, fonts, output, seed=seed, share=share, on_step=_say, on_epoch=_show
        )
    else:
        outcome = trainer.train(
            open_dataset(str(data)),
            output,
            network=network,
            base=base,
            epochs=epochs,
            seed=seed,
            description=description,
            overwrite=overwrite,
            keep_checkpoint=keep_checkpoint,
            on_step=_say,
            on_epoch=_show,
        )
    curves = output.with_suffix(".curves.png")
    plot_curves(outcome.history, curves)
    echo_lines(_summary(outcome, output, curves))


def _refuse(names: tuple[str, ...], reason: str) -> None:
    context = click.get_current_context()
    for option in context.command.params:
        source = context.get_parameter_source(option.name or "")
        if option.name in names and source is click.core.ParameterSource.COMMANDLINE:
            raise click.UsageError(f"{option.opts[0]} {reason}.")


def _say(step: str) -> None:
    echo_lines([step])


def _show(epoch: "Epoch") -> None:
    line = f"Epoch {epoch.number}: training loss {epoch.loss:.3f}, accuracy {epoch.accuracy:.1%}"
    if epoch.validation_loss is not None:
        line += (
            f"; validation loss {epoch.validation_loss:.3f}, "
            f"accuracy {epoch.validation_accuracy:.1%}"
        )
    _say(f"  {line} ({epoch.seconds:.0f} s)")


def _summary(outcome: "Outcome", output: Path, curves: Path) -> Iterator[str]:
    yield from skipped_lines(outcome.skipped, "`inkdigit pack` lists them all.")
    yield ""
    for name, tally in outcome.tallies.items():
        yield (
            f"{name.capitalize()}: {tally.right:,} of {tally.images:,} right; "
            f"{tally.sure:,} sure, and {tally.sure_and_wrong:,} of those wrong."
        )
    yield from outcome.notes
    yield f"Wrote {output}, and a plot of the training, {curves}."
    if outcome.checkpoint:
        yield f"Kept {outcome.checkpoint}."
    yield "Give the model to `inkdigit classify` as --model, or copy it to a server's folder."
