"""What the recipes for lines share: compose lines, fit a sequence model, calibrate, export."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeAlias

import numpy as np
import torch
from numpy.random import Generator
from PIL.ImageFont import FreeTypeFont

from inkdigit_engine.ink import find_ink
from inkdigit_engine.model_file import ModelSpec, Network, Source
from inkdigit_engine.page import Pixels
from inkdigit_engine.preprocessing.line import line_tile
from inkdigit_engine.reading.spelling import OTHER, SIGNS
from inkdigit_training.ctc import PADDING, WholeLine, calibrate_lines
from inkdigit_training.examples import Examples, joined
from inkdigit_training.export import export
from inkdigit_training.fitting import Epoch, Schedule, fit, predict
from inkdigit_training.jitter import Jitter
from inkdigit_training.networks.sequence import INPUT
from inkdigit_training.networks.sequence import Sequence as SequenceNetwork
from inkdigit_training.recipes._material import LICENCE, read_fonts
from inkdigit_training.recipes._shards import Round, drawn
from inkdigit_training.synthesis import line_writing
from inkdigit_training.synthesis.glyphs import pick
from inkdigit_training.synthesis.latin_shapes import LETTERS
from inkdigit_training.synthesis.line_scenes import LONGEST, line_picture, random_text
from inkdigit_training.synthesis.line_writing import Alphabet
from inkdigit_training.synthesis.mixture import as_page
from inkdigit_training.synthesis.printed_lines import printed_line
from inkdigit_training.synthesis.strokes import Strokes, with_flicks, write
from inkdigit_training.synthesis.tracing import traced

_VALIDATION = 5000
_PRINTED_SHARE = 0.04
# Slant is a share of the width, which is four times the height.
_JITTER = Jitter(0, slant=0.05, shift=0.012, scale=(0.92, 1.02), widening=0.02, ripple=0.8)

_Line: TypeAlias = Callable[[Generator], tuple[Pixels, str]]


@dataclass(frozen=True)
class Material:
    training: Alphabet
    validation: Alphabet
    sources: tuple[Source, ...]
    fonts: Sequence[FreeTypeFont] = ()
    """For printed words and numbers."""


@dataclass(frozen=True)
class LineRecipe:
    description: str
    digits: str
    material: Callable[[Path, Path], Material]
    rounds: tuple[Round, ...]
    width: int
    depth: int = 0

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
        labels = "".join([self.digits, *SIGNS, OTHER])
        counts = [round(lines * share) for lines, _ in self.rounds]

        def lines(line: _Line, count: int, seed: int, folder: str) -> Examples:
            return drawn(partial(_lines, line, labels), count, seed, work / folder)

        held_out = partial(_written, self.digits, material.validation)
        validation = lines(held_out, min(_VALIDATION, counts[0]), seed + 1, "validation")
        written = partial(_written, self.digits, material.training)
        printed = partial(printed_line, self.digits, material.fonts, INPUT.width)

        torch.manual_seed(seed)
        network = Network("sequence", {"width": self.width, "depth": self.depth})
        model = SequenceNetwork(len(labels) + 1, **network.arguments)
        for done, (count, (_, epochs)) in enumerate(zip(counts, self.rounds, strict=True)):
            on_step(f"Writing {count:,} lines")
            own = seed + 3 * done
            training = lines(written, count, own, f"training-{done}")
            if material.fonts:
                some = math.ceil(_PRINTED_SHARE * count)
                training = joined([training, lines(printed, some, own + 2, f"printed-{done}")])
            on_step("Fitting")
            fit(
                model,
                training,
                validation,
                Schedule(
                    epochs, 64, 0.003 / 2**done, augment=_JITTER, seed=own, half_precision=True
                ),
                wanted=INPUT,
                objective=WholeLine(),
                checkpoint=work / f"lines-{done}.pt",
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
    return lambda rng: with_flicks(write(pick(shapes, rng), rng), rng)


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


def _written(digits: str, alphabet: Alphabet, rng: Generator) -> tuple[Pixels, str]:
    return line_picture(random_text(digits, rng), alphabet, INPUT.width, rng)


def _lines(line: _Line, labels: str, count: int, rng: Generator) -> Examples:
    tiles = np.zeros((count, INPUT.height, INPUT.width), np.uint8)
    targets = np.full((count, LONGEST), PADDING)
    for row in range(count):
        picture, text = line(rng)
        tile = line_tile(picture)
        tiles[row, :, : tile.shape[1]] = tile
        targets[row, : len(text)] = [labels.index(character) for character in text]
    return Examples(tiles, targets)
