"""Turns the public sets into ingredients, for either script's recipe."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TypeAlias, TypeVar

from msgspec.structs import replace

from inkdigit_engine.decode import decode
from inkdigit_engine.ink import find_ink
from inkdigit_engine.model_file import Source
from inkdigit_engine.page import Pixels
from inkdigit_training.datasets.published import BHDD, MNIST
from inkdigit_training.errors import DataError
from inkdigit_training.sources.fonts import font_glyphs
from inkdigit_training.sources.uci import read_pendigits
from inkdigit_training.synthesis import others
from inkdigit_training.synthesis.glyphs import Draw, draw_image, draw_shape
from inkdigit_training.synthesis.latin_shapes import LETTERS
from inkdigit_training.synthesis.mixture import Ingredient, Picture, as_page, pictured
from inkdigit_training.synthesis.strokes import Strokes
from inkdigit_training.synthesis.things import picture_of_things

_NO_DIGIT = 10

T = TypeVar("T")
Pictures: TypeAlias = Mapping[str, Picture]

SOURCES = {
    source.name: source
    for source in (
        MNIST.source,
        Source("pendigits", "Alpaydin, Alimoglu (UCI, doi:10.24432/C5MG6K)", "CC BY 4.0"),
        Source("optdigits", "Alpaydin, Kaynak (UCI, doi:10.24432/C50P49)", "CC BY 4.0"),
        Source("hwd1000", "Niklas Henning (github.com/niklashenning/hwd-1000-dataset)", "MIT"),
        Source("bhmsds", "Wojciech Blachowski (github.com/wblachowski/bhmsds)", "MIT"),
        replace(BHDD.source, name="bhdd-sample"),
    )
}
LICENCE = "CC BY-SA 4.0"
"""Of the weights: it is the strictest among their data's."""
FONTS = Source("fonts", "Characters rendered in fonts that Debian packages", "free font licences")


def require(data: Path, names: Iterable[str]) -> None:
    missing = [
        f"\n  {data / name}: {SOURCES[name].credit}" for name in names if not (data / name).is_dir()
    ]
    if missing:
        raise DataError(
            f"The recipe needs these sets; docs/models.md gives their layout:{''.join(missing)}"
        )


def by_label(labelled: Iterable[tuple[object, T]]) -> dict[str, list[T]]:
    groups = defaultdict(list)
    for label, item in labelled:
        groups[str(label)].append(item)
    return dict(sorted(groups.items()))


def split(
    groups: Mapping[str, list[T]], every: int
) -> tuple[dict[str, list[T]], dict[str, list[T]]]:
    """Return the groups without each `every`-th item, and those items."""
    kept = {
        label: [item for i, item in enumerate(items) if i % every]
        for label, items in groups.items()
    }
    return kept, {label: items[::every] for label, items in groups.items()}


def read_folders(folder: Path) -> dict[str, list[Pixels]]:
    paths = sorted(folder.glob("*/*.png"))
    return by_label((path.parent.name, decode(path.read_bytes()).pixels) for path in paths)


def read_pen_writers(data: Path) -> tuple[dict[str, list[Strokes]], dict[str, list[Strokes]]]:
    """Return the trajectories of nine writers in ten, and of the tenth."""
    pen = read_pendigits(data / "pendigits" / "pendigits-train.gz")
    kept = by_label((one.label, one.strokes) for one in pen if one.writer % 10)
    return kept, by_label((one.label, one.strokes) for one in pen if not one.writer % 10)


def read_fonts(folder: Path, characters: str) -> dict[str, list[Pixels]]:
    glyphs = by_label(font_glyphs(folder, characters))
    if missing := sorted(set(characters) - set(glyphs)):
        raise DataError(
            f"{folder}: no font there has {missing[0]!r}. docs/models.md lists the fonts."
        )
    return glyphs


def from_images(groups: Mapping[str, list[Pixels]]) -> dict[str, Draw]:
    inks = {
        label: [find_ink(as_page(image)) for image in images] for label, images in groups.items()
    }
    return each(
        draw_image, {label: [ink.pixels for ink in found if ink] for label, found in inks.items()}
    )


def each(draw: Callable[..., Pixels], groups: Mapping[str, Sequence[object]]) -> dict[str, Draw]:
    return {label: partial(draw, items) for label, items in groups.items()}


def spread(pictures: Pictures, weight: float, labels: Sequence[str] = ()) -> list[Ingredient]:
    """Share `weight` evenly. A picture whose label is not in `labels` stands for none of them."""
    return [
        Ingredient(
            labels.index(label) if label in labels else _NO_DIGIT, weight / len(pictures), picture
        )
        for label, picture in pictures.items()
    ]


def not_characters(digits: Sequence[Draw], fonts: Path, unlike: str) -> list[Ingredient]:
    """Return 20 parts of things that are no digit. `unlike` are the letters to include."""
    shapes = {
        name: ways
        for name, ways in LETTERS.items()
        if name in unlike or not name.isalpha() or len(name) > 1
    }
    printed = each(draw_image, read_fonts(fonts, unlike + "#%*+=<>@"))
    return [
        *spread({name: pictured(draw) for name, draw in each(draw_shape, shapes).items()}, 5.5),
        *spread({name: pictured(draw) for name, draw in printed.items()}, 3),
        *spread({"number": pictured(partial(others.draw_number, digits), 0.5)}, 4),
        *spread({"scribble": pictured(others.draw_scribble)}, 3),
        *spread({"blot": pictured(others.draw_blot)}, 0.5),
        *spread({"things": lambda rng: (picture_of_things(rng), None)}, 4),
    ]
