"""Measures models trained from a few images. Nothing that it trains is kept.

python -m benchmarks.own_models new-script PHOTOS
python -m benchmarks.own_models one-writer DATA
python -m benchmarks.own_models runtimes DATA

PHOTOS has a folder for each label, and file names that start with their hand. DATA has the
folders `mnist` and `pendigits`.
"""

import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np
import onnxruntime
from onnx.reference import ReferenceEvaluator
from PIL import Image

from inkdigit_engine.catalog import Catalog
from inkdigit_engine.classifier import Classifier
from inkdigit_engine.decision import softmax
from inkdigit_engine.preprocessing import to_tensor
from inkdigit_engine.result import Status
from inkdigit_training.datasets import Sample, examples_for, open_dataset
from inkdigit_training.sources.uci import read_pendigits
from inkdigit_training.synthesis.strokes import render

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
PEN = 3


def chosen(samples: Sequence[Sample], each: int, seed: int) -> tuple[list[Sample], list[Sample]]:
    """Return that many samples of each label, and the rest."""
    seen: Counter[str] = Counter()
    parts: tuple[list[Sample], list[Sample]] = [], []
    for index in np.random.default_rng(seed).permutation(len(samples)):
        seen[samples[index].label] += 1
        parts[seen[samples[index].label] > each].append(samples[index])
    return parts


def trained(samples: Sequence[Sample], *options: str) -> tuple[Classifier, float]:
    """Return what `inkdigit train` makes of the samples, and its seconds from start to end."""
    with tempfile.TemporaryDirectory() as temporary:
        data, model = Path(temporary, "photos"), Path(temporary, "model.onnx")
        for index, sample in enumerate(samples):
            (data / sample.label).mkdir(parents=True, exist_ok=True)
            Image.fromarray(sample.page().pixels).save(data / sample.label / f"{index}.png")
        command = [sys.executable, "-m", "inkdigit", "train", data, "-o", model, *options]
        start = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return Classifier.from_file(model), time.perf_counter() - start


def score(model: Classifier, samples: Sequence[Sample]) -> tuple[int, str]:
    """Return the number of errors, and a description."""
    images = [s.image.read_bytes() if isinstance(s.image, Path) else s.image for s in samples]
    results = model.classify(images)
    wrong = np.array([r.label != s.label for r, s in zip(results, samples, strict=True)])
    sure = np.array([result.status is Status.SURE for result in results])
    return int(wrong.sum()), (
        f"{wrong.sum()} of {len(wrong)} wrong ({1 - wrong.mean():.2%} right), "
        f"{sure.mean():.1%} sure, {(sure & wrong).sum()} of those wrong"
    )


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.argument("photos", type=FOLDER)
@click.option("--hand", default="handA", show_default=True, help="The hand to train on.")
@click.option("--each", default=10, show_default=True, help="Images a label.")
@click.option("--seed", "seeds", type=int, multiple=True, default=(1, 2, 3), show_default=True)
def new_script(photos: Path, hand: str, each: int, seeds: tuple[int, ...]) -> None:
    """Train on a few images of one hand, and read the rest of it and the other hands."""
    hands = defaultdict(list)
    for sample in open_dataset(photos).samples:
        hands[Path(sample.name).name.split("_")[0]].append(sample)
    for seed in seeds:
        few, rest = chosen(hands[hand], each, seed)
        model, seconds = trained(few, "--seed", str(seed))
        click.echo(f"Seed {seed}: {seconds:.0f} s")
        for name, samples in (hands | {hand: rest}).items():
            click.echo(f"  {name}: {score(model, samples)[1]}")


@main.command()
@click.argument("data", type=FOLDER)
@click.option("--writers", default=4, show_default=True, help="Those that `latin` misreads most.")
@click.option("--each", default=5, show_default=True, help="Images a label.")
def one_writer(data: Path, writers: int, each: int) -> None:
    """Fine-tune `latin` on a few digits of one writer, and read their others, and MNIST."""
    latin, mnist = Catalog().get("latin"), open_dataset(data / "mnist").test
    written = defaultdict(list)
    for one in read_pendigits(data / "pendigits" / "pendigits-test.gz"):
        written[one.writer].append(Sample("", one.label, 255 - render(one.strokes, PEN)))
    errors = {writer: score(latin, samples)[0] for writer, samples in written.items()}
    click.echo(f"latin {latin.info.version}. Errors by writer: {errors}")
    click.echo(f"MNIST: {score(latin, mnist)[1]}")
    for writer in sorted(errors, key=errors.__getitem__, reverse=True)[:writers]:
        few, rest = chosen(written[writer], each, 0)
        model, seconds = trained(few, "--from", "latin")
        click.echo(f"Writer {writer}: {seconds:.0f} s")
        click.echo(f"  before: {score(latin, rest)[1]}\n  after: {score(model, rest)[1]}")
        click.echo(f"  MNIST: {score(model, mnist)[1]}")


@main.command()
@click.argument("data", type=FOLDER)
@click.option("--model", "name", default="latin", show_default=True, help="A name or a file.")
def runtimes(data: Path, name: str) -> None:
    """Compare plain onnxruntime with onnx.reference, from the surest tiles to the least sure."""
    catalog = Catalog()
    model, path = catalog.get_or_open(name), str(catalog.paths.get(name, name))
    tiles = examples_for(open_dataset(data / "mnist").test[:2000], model.spec.input, ()).tiles
    best = np.sort(model.logits(tiles), axis=1)
    order = np.argsort(best[:, -1] - best[:, -2])
    plain, reference = onnxruntime.InferenceSession(path), ReferenceEvaluator(path)
    batches = {"surest": order[-8:], "mixed": order[np.r_[-4:4]], "least sure": order[:8]}
    for title, rows in batches.items():
        feed = {plain.get_inputs()[0].name: to_tensor(tiles[rows], model.spec.input)}
        ours, theirs = plain.run(None, feed)[0], reference.run(None, feed)[0]
        click.echo(
            f"{title}: scores differ by {np.abs(ours - theirs).max():.1e} at most, "
            f"probabilities by {np.abs(softmax(ours) - softmax(theirs)).max():.1e}"
        )


if __name__ == "__main__":
    main()
