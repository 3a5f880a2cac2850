"""What the recipes for a script's digits share: synthesise, fit a cascade, calibrate, export."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from scipy.special import logit

from inkdigit_engine.decision import softmax
from inkdigit_engine.model_file import Input, ModelSpec, Network, Output, Source
from inkdigit_training.calibration import calibrate
from inkdigit_training.examples import Examples, joined
from inkdigit_training.export import export
from inkdigit_training.fitting import Epoch, Schedule, fit, predict
from inkdigit_training.jitter import Jitter
from inkdigit_training.networks.cascade import Cascade
from inkdigit_training.recipes._material import LICENCE
from inkdigit_training.recipes._shards import Round, drawn
from inkdigit_training.synthesis.mixture import Ingredient, synthesise

_VALIDATION = 30_000
# Of the validation tiles, which are distorted, and whose public labels have slips of their own.
_WRONG_WHEN_SURE = 1 / 300
# The share of users' images that we take not to be digits at all.
_OTHER_THINGS = 0.1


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
    rounds: tuple[Round, ...]
    """The deep network's."""
    width: int
    quick_epochs: int
    margin: float = 5.0
    """The cascade's. A smaller one is faster, since fewer tiles need the deep network."""

    def train(
        self,
        data: Path,
        fonts: Path,
        output: Path,
        work: Path,
        *,
        seed: int = 0,
        share: float = 1.0,
        on_step: Callable[[str], None],
        on_epoch: Callable[[Epoch], None],
    ) -> ModelSpec:
        """Train on that `share` of the tiles, keeping in `work` what a second call needs."""
        material = self.material(data, fonts)
        wanted, labels = Input(), len(self.labels)
        counts = [round(tiles * share) for tiles, _ in self.rounds]
        held_out = _maker(material.validation)
        validation = drawn(held_out, min(_VALIDATION, counts[0]), seed + 1, work / "validation")

        torch.manual_seed(seed)
        network = Network("cascade", {"width": self.width, "margin": self.margin})
        cascade = Cascade(labels + 1, **network.arguments)
        fit_tiles = partial(fit, wanted=wanted, on_epoch=on_epoch)
        rounds = []
        for done, (count, (_, epochs)) in enumerate(zip(counts, self.rounds, strict=True)):
            on_step(f"Drawing {count:,} tiles")
            own = seed + 2 * done
            rounds.append(drawn(_maker(material.training), count, own, work / f"training-{done}"))
            on_step("Fitting the deep network")
            rate, saved = 0.004 / 2**done, work / f"deep-{done}.pt"
            schedule = Schedule(
                epochs, learning_rate=rate, augment=Jitter(), seed=own, half_precision=True
            )
            fit_tiles(cascade.deep, rounds[-1], validation, schedule, checkpoint=saved)
        training = joined(rounds)

        # Taught by the deep network, the quick one doubts the same tiles, and so passes them on.
        on_step("Fitting the quick network")
        taught = softmax(predict(cascade.deep, training.tiles, wanted))
        soft = (0.7 * taught + 0.3 * np.eye(labels + 1)[training.targets]).astype(np.float32)
        gentle = Jitter(4, 0.06, 0.02, widening=0.06)
        schedule = Schedule(self.quick_epochs, 512, smoothing=0, augment=gentle, seed=seed)
        saved = work / "quick.pt"
        fit_tiles(
            cascade.quick, training, validation, schedule, soft_targets=soft, checkpoint=saved
        )

        on_step("Calibrating and exporting")
        return self._finish(cascade, network, material, validation, output)

    def _finish(
        self,
        cascade: Cascade,
        network: Network,
        material: Material,
        validation: Examples,
        output: Path,
    ) -> ModelSpec:
        wanted, labels = Input(), len(self.labels)
        logits = predict(cascade, validation.tiles, wanted)
        temperature = calibrate(logits, validation.targets, labels).temperature
        # Training is full of other things, and would make every digit that resembles one doubtful.
        others = float(np.mean(validation.targets == labels))
        cascade.favour(labels, temperature * float(logit(_OTHER_THINGS) - logit(others)))
        logits = predict(cascade, validation.tiles, wanted)
        figures = {"validation accuracy": float(np.mean(logits.argmax(1) == validation.targets))}
        for name, examples in material.test().items():
            guesses = predict(cascade, examples.tiles, wanted)[:, :labels].argmax(1)
            figures[f"{name} accuracy"] = float(np.mean(guesses == examples.targets))
        spec = ModelSpec(
            self.labels,
            wanted,
            Output(rejects=True),
            calibrate(
                logits,
                validation.targets,
                labels,
                temperature=temperature,
                allowed=_WRONG_WHEN_SURE,
            ),
            self.description,
            LICENCE,
            material.sources,
            figures,
            network,
        )
        export(cascade, spec, validation.tiles, output)
        return spec


def _maker(ingredients: Sequence[Ingredient]) -> Callable[[int, np.random.Generator], Examples]:
    return lambda count, rng: synthesise(ingredients, count, Input(), rng)
