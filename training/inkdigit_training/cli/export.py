"""`inkdigit export`."""

import re
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import click

from inkdigit_engine.shell.labels import tidy
from inkdigit_training.cli.outputs import FILE, echo_lines

if TYPE_CHECKING:
    from inkdigit_engine.model_file import ModelSpec
    from inkdigit_training.convert import Scores

_CHECKPOINTS = (".pt", ".pth", ".ckpt", ".safetensors", ".bin")


def _size(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"(\d+)(?:x(\d+))?", text.lower())):
        raise ValueError("give the width and the height, as in 224x224.")
    return int(match[1]), int(match[2] or match[1])


def _numbers(text: str) -> tuple[float, ...]:
    try:
        return tuple(float(Fraction(part)) for part in text.split(","))
    except (ValueError, ArithmeticError):
        raise ValueError("give numbers or fractions with commas between them.") from None


@click.command(short_help="Make a model file of a checkpoint or an ONNX file from elsewhere.")
@click.argument("source", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("-o", "--output", type=FILE, required=True, metavar="MODEL.onnx")
@click.option("--labels", metavar="A,B,C", help="In the order of the model's scores.")
@click.option("--labels-file", type=click.File(encoding="utf-8-sig"), help="One label a line.")
@click.option("--network", metavar="NAME", help="A checkpoint's network, or module:Class.")
@click.option(
    "--preprocessing",
    type=click.Choice(["ink", "resize", "threshold"]),
    help="Find the writing and centre it; stretch the whole image; or fit it in black and white.",
)
@click.option(
    "--polarity",
    type=click.Choice(["light-on-dark", "dark-on-light", "as-is"]),
    help="What the model was trained on. By default as-is for resize, else light-on-dark.",
)
@click.option("--size", type=_size, metavar="WxH", help="The input's width and height.")
@click.option("--channels", type=click.Choice([1, 3]), help="Grey or RGB.")
@click.option("--layout", type=click.Choice(["nchw", "nhwc", "nhw", "flat"]))
@click.option("--mean", type=_numbers, metavar="M,...", help="Taken from pixels of 0 to 1.")
@click.option("--spread", type=_numbers, metavar="S,...", help="Then divided by. 1/255 is 0-255.")
@click.option("--scores", type=click.Choice(["logits", "probabilities"]), help="What it gives.")
@click.option("--rejects", is_flag=True, help='One more score, the last, is "none of the labels".')
@click.option("--calibrate", metavar="DATA", help="Labelled images that it was not trained on.")
@click.option("--description", default="", help="What `inkdigit models` says of it.")
@click.option("--overwrite", is_flag=True, help="Replace the output if it exists.")
def export(
    source: Path,
    output: Path,
    labels: str | None,
    labels_file: TextIO | None,
    network: str | None,
    preprocessing: str | None,
    polarity: str | None,
    size: tuple[int, int] | None,
    scores: "Scores | None",
    rejects: bool,
    calibrate: str | None,
    description: str,
    overwrite: bool,
    **tensor: Any,
) -> None:
    """Make a model file of a checkpoint, or of an ONNX file from elsewhere.

    An ONNX file needs --labels and --preprocessing. Its size, channels and layout are read from
    it where it fixes them. A model file of ours can be given again, to calibrate it anew.
    """
    is_checkpoint = source.suffix.lower() in _CHECKPOINTS
    if network and not is_checkpoint:
        raise click.UsageError(f"--network is for a checkpoint: {', '.join(_CHECKPOINTS)}.")
    if labels and labels_file:
        raise click.UsageError("Give --labels or --labels-file, not both.")
    fields = {name: value for name, value in tensor.items() if value is not None}
    fields |= _preprocessing(preprocessing, polarity)
    if size:
        fields["width"], fields["height"] = size

    from inkdigit_training.convert import Statement, export_checkpoint, export_onnx
    from inkdigit_training.export import check_model_path

    check_model_path(output, overwrite)
    names = _lines(labels_file) if labels_file else labels.split(",") if labels else []
    stated = Statement(list(map(tidy, names)), fields, scores, rejects, description, calibrate)
    if is_checkpoint:
        spec = export_checkpoint(source, output, stated, network)
    else:
        spec = export_onnx(source, output, stated)
    echo_lines([f"Wrote {output}.", *_described(spec)])


def _lines(file: TextIO) -> list[str]:
    try:
        return file.read().strip().splitlines()
    except UnicodeDecodeError:
        raise click.UsageError(f"{file.name} is not UTF-8. Save it as that.") from None


def _preprocessing(name: str | None, polarity: str | None) -> dict[str, Any]:
    if name is None:
        if polarity:
            raise click.UsageError("--polarity goes with --preprocessing.")
        return {}
    polarity = polarity or ("as-is" if name == "resize" else "light-on-dark")
    if (name, polarity) == ("ink", "as-is"):
        raise click.UsageError("Ink-finding gives every image one polarity. Say which.")
    suffix = "" if name == "ink" or polarity == "as-is" else "-light-on-dark"
    return {"preprocessing": name + suffix, "invert": polarity == "dark-on-light"}


def _described(spec: "ModelSpec") -> list[str]:
    wanted = spec.input
    lines = [
        f"Labels: {' '.join(spec.labels)}",
        f"Input: {wanted.preprocessing}{', inverted' if wanted.invert else ''}, "
        f"{wanted.width}x{wanted.height}, {'grey' if wanted.channels == 1 else 'RGB'}, "
        f"{wanted.layout}, mean {_listed(wanted.mean)}, spread {_listed(wanted.spread)}",
        f"Scores: {spec.output.scores}",
    ]
    if (accuracy := spec.figures.get("calibration accuracy")) is not None:
        lines.append(f"It reads {accuracy:.1%} of the calibration images right.")
    if spec.calibration is None:
        return [*lines, "It is uncalibrated, so never `sure`. Export it with --calibrate DATA."]
    return [*lines, f"It is sure from a confidence of {spec.calibration.sure:.4f}."]


def _listed(numbers: tuple[float, ...]) -> str:
    return ",".join(f"{number:g}" for number in numbers)
