"""Goes from the `bhdr` baseline to the `burmese` model one step at a time, on the same glyphs.

python -m benchmarks.burmese_steps DATA

DATA holds `trainable/bhdd-sample` and `evaluate-only/burmese-photos`.
"""

from dataclasses import replace
from functools import partial
from pathlib import Path

import click
import numpy as np
import torch

from benchmarks.accuracy.readers import inkdigit
from benchmarks.accuracy.scoring import score
from benchmarks.accuracy.sets import files_of, real
from inkdigit_engine.decode import decode
from inkdigit_engine.model_file import Input
from inkdigit_engine.page import Pixels
from inkdigit_engine.preprocessing import preprocessing_for
from inkdigit_training.fitting import fit, predict
from inkdigit_training.networks import bhdr
from inkdigit_training.recipes._material import spread
from inkdigit_training.recipes.burmese import LABELS, digit_sources, read_bhdd, written
from inkdigit_training.synthesis.glyphs import Draw, cropped
from inkdigit_training.synthesis.mixture import Ingredient, synthesise

TILES = 20_000
EPOCHS = 5


def plain(draw: Draw, rng: np.random.Generator) -> tuple[Pixels, None]:
    """Return a glyph with about the margin that the photos have."""
    glyph = cropped(draw(rng))
    return np.pad(glyph, int(rng.uniform(0.1, 0.3) * max(glyph.shape))), None


def errors_of_bhdr(ingredients: list[Ingredient], wanted: Input, photos: list[Path]) -> int:
    torch.manual_seed(0)
    network = bhdr.build(len(LABELS))
    examples = synthesise(ingredients, TILES, wanted, np.random.default_rng(0))
    fit(network, examples, None, replace(bhdr.SCHEDULE, epochs=EPOCHS), wanted=wanted)
    preprocess = preprocessing_for(wanted)
    prepared = [
        (preprocess(decode(path.read_bytes()), wanted), path.parent.name) for path in photos
    ]
    tiles, values = zip(*((found[0], int(name)) for found, name in prepared if found), strict=True)
    return len(photos) - int(np.sum(predict(network, np.stack(tiles), wanted).argmax(1) == values))


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--fonts", type=click.Path(path_type=Path), default="/usr/share/fonts")
def main(data: Path, fonts: Path) -> None:
    sources = digit_sources(read_bhdd(data / "trainable")[0], fonts)
    clean = [
        one
        for draws, weight in sources
        for one in spread(
            {name: partial(plain, draw) for name, draw in draws.items()}, weight, LABELS
        )
    ]
    varied = [one for source in sources for one in written(*source)]
    photos = files_of(data, "burmese-photos")

    def show(step: str, errors: int) -> None:
        click.echo(f"| {step} | {errors:,} | {1 - errors / len(photos):.2%} |")

    click.echo(f"| Step | Errors in {len(photos):,} | Right |\n| --- | --- | --- |")
    show("`bhdr`, with the polarity corrected", errors_of_bhdr(clean, bhdr.INPUT, photos))
    show("+ our ink finding and tile", errors_of_bhdr(clean, Input(), photos))
    show("+ our hands, pens, papers and lenses", errors_of_bhdr(varied, Input(), photos))
    right = score(inkdigit()("burmese", False), real(data, "burmese-photos")).right
    show("+ our network, longer training and a class for other things", right.total - right.count)


if __name__ == "__main__":
    main()
