"""`latin`: the Western digits."""

from pathlib import Path

import numpy as np

from inkdigit_engine.model_file import Input
from inkdigit_engine.page import Pixels
from inkdigit_engine.preprocessing.ink import ink_tile
from inkdigit_training.examples import Examples
from inkdigit_training.recipes import _material as material
from inkdigit_training.recipes._digits import DigitRecipe, Material
from inkdigit_training.recipes._material import by_label, each, from_images, split, spread
from inkdigit_training.recipes._shards import Round
from inkdigit_training.sources.idx import read_idx_split
from inkdigit_training.sources.uci import read_optdigits
from inkdigit_training.synthesis import burmese_shapes, hurried_shapes, latin_shapes
from inkdigit_training.synthesis.glyphs import Draw, draw_image, draw_shape, draw_trajectory
from inkdigit_training.synthesis.mixture import Ingredient, as_page, pictured, untouched

LABELS = tuple("0123456789")
_SETS = ("mnist", "pendigits", "optdigits", "hwd1000", "bhmsds", "bhdd-sample")
_LETTERS = "ABCDEFGHKLMNPQRTUVWXYacdefhkmnprtuvwx"
# Burmese ၀ is the same shape as 0.
_FOREIGN = "၁၂၃၄၅၆၇၈၉"


def _material(data: Path, fonts: Path) -> Material:
    material.require(data, _SETS)
    images, labels = read_idx_split(data / "mnist", "train")
    mnist, mnist_held = split(by_label(zip(labels, images, strict=True)), 20)
    pen_kept, pen_held = material.read_pen_writers(data)
    images, names = read_optdigits(data / "optdigits" / "optdigits-orig.gz")
    opt, opt_held = split(by_label(zip(names, images, strict=True)), 10)
    hwd, hwd_held = split(material.read_folders(data / "hwd1000"), 10)
    with np.load(data / "bhmsds" / "bhmsds.npz") as saved:
        symbols = by_label(zip(saved["labels"], saved["images"], strict=True))
    # Its slashes, ys and zs can't be told from 1s, 4s and 2s.
    crops, crops_held = split({name: symbols[name] for name in (*LABELS, "plus", "w", "x")}, 20)

    def written(draws: dict[str, Draw], weight: float, variety: float = 1) -> list[Ingredient]:
        return spread(
            {name: pictured(draw, variety) for name, draw in draws.items()}, weight, LABELS
        )

    def as_they_are(groups: dict[str, list[Pixels]], weight: float) -> list[Ingredient]:
        return spread({name: untouched(images) for name, images in groups.items()}, weight, LABELS)

    traced = each(draw_trajectory, pen_kept)
    redrawn = from_images(mnist)
    shapes = {digit: burmese_shapes.DIGITS[digit] for digit in _FOREIGN}
    burmese = material.read_folders(data / "bhdd-sample")
    real = {digit: burmese[str(int(digit))] for digit in _FOREIGN}
    others = [
        *material.not_characters([*traced.values(), *redrawn.values()], fonts, _LETTERS),
        *written(each(draw_shape, shapes), 4),
        *written(from_images(real), 1.5, variety=0.7),
    ]
    training = [
        *as_they_are(mnist, 21),
        *written(redrawn, 25, variety=0.75),
        *written(traced, 11),
        *written(each(draw_shape, latin_shapes.DIGITS), 10),
        *written(each(draw_shape, _hurried()), 4),
        *written(each(draw_image, material.read_fonts(fonts, "".join(LABELS))), 3.5),
        *as_they_are(crops, 2.5),
        *written(from_images(crops), 4),
        *written(from_images(opt), 2),
        *written(from_images(hwd), 1.5),
        *others,
    ]
    validation = [
        *as_they_are(mnist_held, 20),
        *written(from_images(mnist_held), 20, variety=0.5),
        *written(each(draw_trajectory, pen_held), 25, variety=0.7),
        *as_they_are(crops_held, 8),
        *written(from_images(opt_held), 4, variety=0.5),
        *written(from_images(hwd_held), 4, variety=0.5),
        *others,
    ]
    sources = (*(material.SOURCES[name] for name in _SETS), material.FONTS)
    return Material(training, validation, sources, lambda: {"MNIST test": _mnist_test(data)})


def _hurried() -> dict[str, list[str]]:
    # Alone, a hurried 1 or 9 is as likely to be a letter.
    return hurried_shapes.DIGITS | {digit: latin_shapes.DIGITS[digit] for digit in "19"}


def _mnist_test(data: Path) -> Examples:
    images, labels = read_idx_split(data / "mnist", "t10k")
    prepared = [ink_tile(as_page(image), Input()) for image in images]
    tiles = [found[0] if found else np.zeros_like(images[0]) for found in prepared]
    return Examples(np.stack(tiles), labels.astype(np.int64))


RECIPE = DigitRecipe(
    "Western digits, 0 to 9",
    LABELS,
    _material,
    (Round(500_000, 4), Round(500_000, 4), Round(500_000, 3)),
    width=32,
    quick_epochs=5,
    margin=4.0,
)
