"""What the recipes for a script's digits share: synthesise, fit a cascade, calibrate, export."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from inkdigit_engine.decision import softmax
from inkdigit_engine.model_file import Input, ModelSpec, Network, Output, Source
from inkdigit_training.calibration import calibrate
from inkdigit_training.examples import Examples
from inkdigit_training.export import export
from inkdigit_training.fitting import Epoch, Schedule, fit, predict
from inkdigit_training.jitter import Jitter
from inkdigit_training.networks.cascade import Cascade
from inkdigit_training.recipes._material import LICENCE
from inkdigit_training.recipes._shards import drawn
from inkdigit_training.synthesis.mixture import Ingredient, synthesise

_VALIDATION = 30_000


@dataclass(frozen=True)
class Material:
    training: Sequence[Ingredient]
    validation: Sequence[Ingredient]
    """From writers or images that `training` leaves out. Never from a test split."""
    sources: tuple[Source, ...]
    test: Callable[[], dict[str, Examples]] = dict


@dataclass(frozen=True)
class DigitRecipe:
    description: str
    labels: tuple[str, ...]
    material: Callable[[Path, Path], Material]
    """Given the folders of data and of fonts."""
    tiles: int
    width: int
    deep_epochs: int
    quick_epochs: int


def train_digits(
    recipe: DigitRecipe,
    material: Material,
    output: Path,
    work: Path,
    *,
    seed: int = 0,
    share: float = 1.0,
    on_step: Callable[[str], None],
    on_epoch: Callable[[Epoch], None],
) -> ModelSpec:
    """Train on that `share` of the recipe's tiles, keeping in `work` what a second call needs."""
    wanted, labels = Input(), len(recipe.labels)
    count = round(recipe.tiles * share)
    on_step(f"Drawing {count:,} tiles")
    training = drawn(_maker(material.training), count, seed, work / "training")
    validation = drawn(
        _maker(material.validation), min(_VALIDATION, count), seed + 1, work / "validation"
    )

    torch.manual_seed(seed)
    network = Network("cascade", {"width": recipe.width})
    cascade = Cascade(labels + 1, **network.arguments)
    on_step("Fitting the deep network")
    schedule = Schedule(recipe.deep_epochs, learning_rate=0.004, augment=Jitter(), seed=seed)
    fit(
        cascade.deep,
        training,
        validation,
        schedule,
        wanted=wanted,
        checkpoint=work / "deep.pt",
        on_epoch=on_epoch,
    )

    # Taught by the deep network, the quick one doubts the same tiles, and so passes them on.
    on_step("Fitting the quick network")
    taught = softmax(predict(cascade.deep, training.tiles, wanted))
    soft_targets = (0.7 * taught + 0.3 * np.eye(labels + 1)[training.targets]).astype(np.float32)
    schedule = Schedule(
        recipe.quick_epochs,
        512,
        smoothing=0,
        augment=Jitter(4, 0.06, 0.02, widening=0.06),
        seed=seed,
    )
    fit(
        cascade.quick,
        training,
        validation,
        schedule,
        wanted=wanted,
        soft_targets=soft_targets,
        checkpoint=work / "quick.pt",
        on_epoch=on_epoch,
    )

    on_step("Calibrating and exporting")
    logits = predict(cascade, validation.tiles, wanted)
    figures = {"validation accuracy": float(np.mean(logits.argmax(1) == validation.targets))}
    for name, examples in material.test().items():
        guesses = predict(cascade, examples.tiles, wanted)[:, :labels].argmax(1)
        figures[f"{name} accuracy"] = float(np.mean(guesses == examples.targets))
    spec = ModelSpec(
        recipe.labels,
        wanted,
        Output(rejects=True),
        calibrate(logits, validation.targets, labels),
        recipe.description,
        LICENCE,
        material.sources,
        figures,
        network,
    )
    export(cascade, spec, validation.tiles, output)
    return spec


def _maker(ingredients: Sequence[Ingredient]) -> Callable[[int, np.random.Generator], Examples]:
    return lambda count, rng: synthesise(ingredients, count, Input(), rng)
