"""`burmese`: the digits ၀ to ၉."""

from pathlib import Path

from msgspec.structs import replace

from inkdigit_training.recipes import _material as material
from inkdigit_training.recipes._digits import DigitRecipe, Material
from inkdigit_training.recipes._material import by_label, each, from_images, split, spread
from inkdigit_training.sources.idx import read_idx_split
from inkdigit_training.sources.uci import read_pendigits
from inkdigit_training.synthesis import burmese_shapes, latin_shapes
from inkdigit_training.synthesis.glyphs import Draw, draw_image, draw_shape, draw_trajectory
from inkdigit_training.synthesis.mixture import Ingredient, pictured

LABELS = tuple("၀၁၂၃၄၅၆၇၈၉")
# Besides Latin letters, Burmese consonants. ဝ, ဂ and င are left out: they are, or nearly are, ၀.
_LETTERS = "ABEFHKMNRTVWXYfhkmrtwx" + "ကခဃစဆညတထနပဖဗဘမယလသဟအ"


def _material(data: Path, fonts: Path) -> Material:
    # The whole of BHDD, where it is at hand, takes the place of the sample.
    whole = (data / "bhdd").is_dir()
    material.require(data, ["mnist", "pendigits", *([] if whole else ["bhdd-sample"])])
    source = material.SOURCES["bhdd-sample"]
    if whole:
        images, values = read_idx_split(data / "bhdd", "train")
        by_value = by_label(zip(values, images, strict=True))
        source = replace(source, name="bhdd")
    else:
        by_value = material.read_folders(data / "bhdd-sample")
    real, held = split({LABELS[int(v)]: group for v, group in by_value.items()}, 20 if whole else 6)

    def written(draws: dict[str, Draw], weight: float, variety: float = 1) -> list[Ingredient]:
        # The digits' small loops are the first thing that a soft lens loses, so blur goes further.
        pictures = {name: pictured(draw, variety, 0.45, 0.085) for name, draw in draws.items()}
        return spread(pictures, weight, LABELS)

    images, values = read_idx_split(data / "mnist", "train")
    mnist = by_label(zip(values[:10_000], images[:10_000], strict=True))
    pen = read_pendigits(data / "pendigits" / "pendigits-train.gz")
    western = [
        from_images(mnist),
        each(draw_trajectory, by_label((one.label, one.strokes) for one in pen)),
        each(draw_shape, latin_shapes.DIGITS),
    ]
    shapes = each(draw_shape, burmese_shapes.DIGITS)
    others = material.not_characters(list(shapes.values()), fonts, _LETTERS)
    for draws in western:
        del draws["0"]  # The same shape as ၀.
        others += spread({name: pictured(draw, 0.6) for name, draw in draws.items()}, 5)

    training = [
        *written(from_images(real), 40 if whole else 22),
        *written(shapes, 20 if whole else 36),
        *written(each(draw_image, material.read_fonts(fonts, "".join(LABELS))), 12),
        *others,
    ]
    validation = [*written(from_images(held), 35, 0.7), *written(shapes, 35, 0.7), *others]
    sources = source, material.SOURCES["mnist"], material.SOURCES["pendigits"], material.FONTS
    return Material(training, validation, sources)


RECIPE = DigitRecipe(
    "Burmese digits, ၀ to ၉",
    LABELS,
    _material,
    tiles=250_000,
    width=24,
    deep_epochs=4,
    quick_epochs=5,
)
