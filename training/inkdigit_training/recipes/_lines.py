"""What the recipes for lines share: compose lines, fit a sequence model, calibrate, export."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator

from inkdigit_engine.ink import find_ink
from inkdigit_engine.model_file import ModelSpec, Network, Source
from inkdigit_engine.page import Pixels
from inkdigit_engine.preprocessing.line import line_tile
from inkdigit_training.ctc import PADDING, WholeLine, calibrate_lines
from inkdigit_training.examples import Examples
from inkdigit_training.export import export
from inkdigit_training.fitting import Epoch, Schedule, fit, predict
from inkdigit_training.jitter import Jitter
from inkdigit_training.networks.sequence import INPUT
from inkdigit_training.networks.sequence import Sequence as SequenceNetwork
from inkdigit_training.recipes._material import LICENCE, read_fonts
from inkdigit_training.recipes._shards import drawn
from inkdigit_training.synthesis import line_writing
from inkdigit_training.synthesis.glyphs import pick
from inkdigit_training.synthesis.latin_shapes import LETTERS
from inkdigit_training.synthesis.line_scenes import LONGEST, line_picture, random_text
from inkdigit_training.synthesis.line_writing import OTHER, SIGNS, Alphabet
from inkdigit_training.synthesis.mixture import as_page
from inkdigit_training.synthesis.strokes import Strokes, write
from inkdigit_training.synthesis.tracing import traced

_VALIDATION = 5000


@dataclass(frozen=True)
class Material:
    training: Alphabet
    validation: Alphabet
    sources: tuple[Source, ...]


@dataclass(frozen=True)
class LineRecipe:
    description: str
    digits: str
    material: Callable[[Path, Path], Material]
    lines: int
    width: int
    epochs: int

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
        material = self.material(data, fonts)
        labels = self.digits + SIGNS + OTHER
        count = round(self.lines * share)
        on_step(f"Writing {count:,} lines")
        training = drawn(partial(_lines, material.training, labels), count, seed, work / "training")
        held_out = partial(_lines, material.validation, labels)
        validation = drawn(held_out, min(_VALIDATION, count), seed + 1, work / "validation")

        on_step("Fitting")
        torch.manual_seed(seed)
        network = Network("sequence", {"width": self.width})
        model = SequenceNetwork(len(labels) + 1, **network.arguments)
        # Slant is a share of the width, which is four times the height.
        jitter = Jitter(degrees=0, slant=0.04, shift=0.012, scale=(0.93, 1.02), widening=0.02)
        schedule = Schedule(self.epochs, 64, 0.003, augment=jitter, seed=seed)
        fit(
            model,
            training,
            validation,
            schedule,
            wanted=INPUT,
            objective=WholeLine(),
            checkpoint=work / "lines.pt",
            on_epoch=on_epoch,
        )

        on_step("Calibrating and exporting")
        logits = predict(model, validation.tiles, INPUT)
        right = WholeLine().right(torch.from_numpy(logits), torch.from_numpy(validation.targets))
        spec = ModelSpec(
            tuple(labels),
            INPUT,
            calibration=calibrate_lines(logits, validation.targets),
            description=self.description,
            licence=LICENCE,
            sources=material.sources,
            figures={"validation accuracy": right.double().mean().item()},
            network=network,
        )
        export(model, spec, validation.tiles, output)
        return spec


def shaped(shapes: Sequence[str]) -> line_writing.Path:
    return lambda rng: write(pick(shapes, rng), rng)


def retraced(images: Sequence[Pixels]) -> line_writing.Path:
    inks = [find_ink(as_page(image)) for image in images]
    paths: list[Strokes] = [traced(ink.pixels) for ink in inks if ink]
    return partial(pick, [strokes for strokes in paths if strokes])


def letters(fonts: Path, written: str, printed: str) -> list[line_writing.Path]:
    """Return the sources of `OTHER`."""
    glyphs: Mapping[str, list[Pixels]] = read_fonts(fonts, printed)
    return [
        shaped([shape for letter in written for shape in LETTERS[letter]]),
        retraced([np.pad(glyph, 4) for group in glyphs.values() for glyph in group[::3]]),
    ]


def _lines(alphabet: Alphabet, labels: str, count: int, rng: Generator) -> Examples:
    tiles = np.zeros((count, INPUT.height, INPUT.width), np.uint8)
    targets = np.full((count, LONGEST), PADDING)
    for row in range(count):
        picture, text = line_picture(random_text(labels[:10], rng), alphabet, INPUT.width, rng)
        tile = line_tile(picture)
        tiles[row, :, : tile.shape[1]] = tile
        targets[row, : len(text)] = [labels.index(character) for character in text]
    return Examples(tiles, targets)
