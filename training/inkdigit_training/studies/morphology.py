"""Can a network tell how strongly an image was closed?"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from inkdigit_engine.classifier import Classifier
from inkdigit_engine.decision import decide
from inkdigit_engine.model_file import ModelSpec, Network, Source
from inkdigit_engine.result import Status
from inkdigit_training.calibration import calibrate
from inkdigit_training.datasets import Dataset, examples_for
from inkdigit_training.errors import DataError
from inkdigit_training.examples import Examples
from inkdigit_training.export import export
from inkdigit_training.fitting import Epoch, fit, predict
from inkdigit_training.networks import find_architecture
from inkdigit_training.networks.closing import INPUT
from inkdigit_training.recipes._material import LICENCE
from inkdigit_training.studies.closings import RADII, ceiling, closings

REFERENCE, BETTER = "closing-reference", "closing"
MODEL_NAME = "closing-radius"
LABELS = tuple(map(str, RADII))


@dataclass(frozen=True)
class Splits:
    """No source digit is in two of these."""

    training: Examples
    calibration: Examples
    scored: dict[str, Examples]
    """First the tenth that was split off, then the dataset's own test split, if it has one."""


@dataclass(frozen=True)
class Answers:
    """What the two networks said of one scored split."""

    examples: Examples
    reference: NDArray[np.intp]
    better: NDArray[np.intp]
    sure: NDArray[np.bool_]
    """Which of the better network's answers its model file gives as `sure`."""


def splits_of(dataset: Dataset, digits: int, seed: int) -> Splits:
    """Split that many digits 90/10. A quarter as many again set the thresholds."""
    needed = digits + digits // 4
    order = np.random.default_rng(seed).permutation(len(dataset.samples))[:needed]
    chosen = examples_for([dataset.samples[i] for i in order], INPUT, dataset.labels).tiles
    if len(dataset.samples) < needed or len(chosen) <= digits:
        raise DataError(
            f"{dataset.name}: it has too few readable images. Studying {digits:,} digits takes "
            f"{needed:,}, with those that set the thresholds. Lower --digits."
        )
    training, held, calibration = np.split(chosen, [digits - digits // 10, digits])
    test = examples_for(dataset.test, INPUT, dataset.labels).tiles
    scored = {"held-out": closings(held)} | ({"test": closings(test)} if len(test) else {})
    return Splits(closings(training), closings(calibration), scored)


def fitted(
    name: str, splits: Splits, seed: int, folder: Path, on_epoch: Callable[[Epoch], None]
) -> nn.Module:
    """Return that network after its own schedule, going on from a checkpoint in `folder`."""
    architecture = find_architecture(name)
    assert architecture.schedule is not None
    torch.manual_seed(seed)
    network = architecture.build(len(RADII))
    fit(
        network,
        splits.training,
        None,
        replace(architecture.schedule, seed=seed),
        wanted=INPUT,
        checkpoint=folder / f"{name}-{len(splits.training)}-seed{seed}.pt",
        on_epoch=on_epoch,
    )
    return network


def export_better(
    network: nn.Module, splits: Splits, sources: tuple[Source, ...], path: Path
) -> None:
    held, scored = splits.calibration, splits.scored["held-out"]
    guesses = predict(network, scored.tiles, INPUT).argmax(1)
    spec = ModelSpec(
        LABELS,
        INPUT,
        calibration=calibrate(predict(network, held.tiles, INPUT), held.targets, len(LABELS)),
        description="The radius of the disk that a 28x28 digit was closed with; 0 if it was not",
        licence=LICENCE if all("BY-SA" in source.licence for source in sources) else "",
        sources=sources,
        figures={
            "held-out accuracy": float(np.mean(guesses == scored.targets)),
            "held-out ceiling": ceiling(scored),
        },
        network=Network(BETTER),
    )
    export(network, spec, held.tiles, path)


def answers_of(reference: nn.Module, better: Classifier, examples: Examples) -> Answers:
    choices = decide(better.logits(examples.tiles), better.spec)
    return Answers(
        examples,
        predict(reference, examples.tiles, INPUT).argmax(1),
        np.array([choice.best for choice in choices]),
        np.array([choice.status is Status.SURE for choice in choices]),
    )
