"""`burmese`: the digits ၀ to ၉."""

from pathlib import Path
from typing import TypeAlias

from inkdigit_engine.model_file import Source
from inkdigit_engine.page import Pixels
from inkdigit_training.datasets.published import BHDD
from inkdigit_training.recipes import _material as material
from inkdigit_training.recipes._digits import DigitRecipe, Material
from inkdigit_training.recipes._material import by_label, each, from_images, split, spread
from inkdigit_training.recipes._shards import Round
from inkdigit_training.sources.idx import read_idx_split
from inkdigit_training.synthesis import burmese_shapes, latin_shapes
from inkdigit_training.synthesis.glyphs import Draw, draw_image, draw_shape, draw_trajectory
from inkdigit_training.synthesis.mixture import Ingredient, pictured

LABELS = tuple(BHDD.labels)
# ဝ, ဂ and င are left out: they are, or nearly are, ၀.
CONSONANTS = "ကခဃစဆညတထနပဖဗဘမယလသဟအ"
_LETTERS = "ABEFHKMNRTVWXYfhkmrtwx" + CONSONANTS

Groups: TypeAlias = dict[str, list[Pixels]]


def read_bhdd(data: Path) -> tuple[Groups, Groups, Source]:
    """Return digits to train on and to hold out: from all of BHDD if it is there, or a sample."""
    source = material.SOURCES["bhdd-sample"]
    if (data / "bhdd").is_dir():
        images, values = read_idx_split(data / "bhdd", "train")
        groups = by_label(zip(values, images, strict=True))
        source, every = BHDD.source, 20
    else:
        material.require(data, [source.name])
        groups, every = material.read_folders(data / source.name), 6
    return *split({LABELS[int(value)]: group for value, group in groups.items()}, every), source


def digit_sources(real: Groups, fonts: Path) -> list[tuple[dict[str, Draw], float]]:
    """Return each source of digits with its weight, out of about 70."""
    plenty = all(len(images) >= 1000 for images in real.values())
    return [
        (from_images(real), 40 if plenty else 22),
        (each(draw_shape, burmese_shapes.DIGITS), 20 if plenty else 36),
        (each(draw_image, material.read_fonts(fonts, "".join(LABELS))), 12),
    ]


def written(draws: dict[str, Draw], weight: float, variety: float = 1) -> list[Ingredient]:
    # The digits' small loops are the first thing that a soft lens loses, so blur goes further.
    pictures = {name: pictured(draw, variety, 0.45, 0.085) for name, draw in draws.items()}
    return spread(pictures, weight, LABELS)


def _material(data: Path, fonts: Path) -> Material:
    material.require(data, ["mnist", "pendigits"])
    real, held, source = read_bhdd(data)
    images, values = read_idx_split(data / "mnist", "train")
    mnist = by_label(zip(values[:10_000], images[:10_000], strict=True))
    western = [
        from_images(mnist),
        each(draw_trajectory, material.read_pen_writers(data)[0]),
        each(draw_shape, latin_shapes.DIGITS),
    ]
    shapes = each(draw_shape, burmese_shapes.DIGITS)
    others = material.not_characters(list(shapes.values()), fonts, _LETTERS)
    others += spread({"9": pictured(western[0]["9"], 0.6)}, 0.7)
    for draws in western:
        del draws["0"]  # The same shape as ၀.
        del draws["9"]  # With a hook it is the same as many a ၅; MNIST's are mostly straight.
        others += spread({name: pictured(draw, 0.6) for name, draw in draws.items()}, 5)

    training = [one for draws in digit_sources(real, fonts) for one in written(*draws)] + others
    validation = [*written(from_images(held), 35, 0.7), *written(shapes, 35, 0.7), *others]
    sources = source, material.SOURCES["mnist"], material.SOURCES["pendigits"], material.FONTS
    return Material(training, validation, sources)


RECIPE = DigitRecipe(
    "Burmese digits, ၀ to ၉",
    LABELS,
    _material,
    (Round(250_000, 4), Round(350_000, 3)),
    width=24,
    quick_epochs=4,
)
