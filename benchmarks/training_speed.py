"""Times the `bhdr` network to 99% on MNIST's test set, each way on one core.

python -m benchmarks.training_speed --data DATA

The test set is read after every epoch, off the clock. No weights are kept.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
import torch
from PIL import Image
from torch import nn
from torch.utils.data import DataLoader, Dataset

from benchmarks.choosing import chosen
from benchmarks.peers.images import DATA_OPTION
from inkdigit_training.courses import USUAL_SCHEDULE
from inkdigit_training.examples import Examples
from inkdigit_training.fitting import Schedule, fit, predict
from inkdigit_training.networks import bhdr
from inkdigit_training.sources.idx import read_idx_split

_GOAL, _MOST_EPOCHS = 0.99, 12


class Reached(Exception):
    pass


class Augmented(Dataset):
    """Does to each image what torchvision's RandomAffine and ToTensor do, with Pillow."""

    def __init__(self, examples: Examples) -> None:
        self._examples = examples

    def __len__(self) -> int:
        return len(self._examples)

    def __getitem__(self, row: int) -> tuple[torch.Tensor, int]:
        turn, x, y, scale = torch.empty(4).uniform_(-1, 1).tolist()
        turn, scale = np.radians(15 * turn), 0.9 + 0.2 * scale
        cos, sin, x, y = np.cos(turn) / scale, np.sin(turn) / scale, 14 + 2.8 * x, 14 + 2.8 * y
        matrix = cos, sin, 14 - cos * x - sin * y, -sin, cos, 14 + sin * x - cos * y
        image = Image.fromarray(self._examples.tiles[row])
        moved = image.transform((28, 28), Image.AFFINE, matrix, Image.BILINEAR)
        return torch.tensor(np.array(moved))[None].float().div(255), self._examples.targets[row]


def plain(network: nn.Module, examples: Examples, check: Callable[..., None]) -> None:
    optimiser = torch.optim.Adam(network.parameters(), bhdr.SCHEDULE.learning_rate)
    for _ in range(_MOST_EPOCHS):
        for tiles, targets in DataLoader(Augmented(examples), bhdr.SCHEDULE.batch_size, True):
            optimiser.zero_grad()
            nn.functional.cross_entropy(network(tiles), targets).backward()
            optimiser.step()
        check()


def fitted(schedule: Schedule) -> Callable[..., None]:
    return lambda network, examples, check: fit(
        network, examples, None, schedule, wanted=bhdr.INPUT, on_epoch=check
    )


WAYS = {
    "plain": plain,
    "same-schedule": fitted(replace(bhdr.SCHEDULE, epochs=_MOST_EPOCHS)),
    "our-schedule": fitted(replace(USUAL_SCHEDULE, epochs=2)),
}


def timed(way: Callable[..., None], training: Examples, test: Examples) -> str:
    torch.manual_seed(0)
    network, accuracies = bhdr.build(10), []
    seconds, start = 0.0, time.perf_counter()

    def check(_: object = None) -> None:
        nonlocal seconds, start
        seconds += time.perf_counter() - start
        guesses = predict(network, test.tiles, bhdr.INPUT).argmax(1)
        accuracies.append(np.mean(guesses == test.targets))
        if accuracies[-1] >= _GOAL:
            raise Reached
        start = time.perf_counter()

    with suppress(Reached):
        way(network, training, check)
    return f"{accuracies[-1]:.2%} after {len(accuracies)} epochs, in {seconds:.0f} s"


@click.command(help=__doc__)
@DATA_OPTION
@click.option("--ways", default="*", help=f"With commas and *, of: {', '.join(WAYS)}.")
def main(data: Path, ways: str) -> None:
    torch.set_num_threads(1)
    splits = (read_idx_split(data / "trainable/mnist", name) for name in ("train", "t10k"))
    training, test = (Examples(images, labels.astype(np.int64)) for images, labels in splits)
    for name in chosen(ways, list(WAYS)):
        click.echo(f"{name}: {timed(WAYS[name], training, test)}")


if __name__ == "__main__":
    main()
