"""The images that are served: real handwriting, dark on light, that neither model trained on."""

from dataclasses import dataclass
from pathlib import Path

import click
import numpy as np
from PIL import Image, ImageDraw, ImageOps

from inkdigit_training.sources.idx import read_idx_split
from inkdigit_training.sources.uci import Trajectory, read_pendigits
from tests.drawing import encode

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
DATA_OPTION = click.option(
    "--data",
    type=FOLDER,
    required=True,
    envvar="INKDIGIT_DATA",
    show_envvar=True,
    help="Holds trainable/mnist, trainable/pendigits and evaluate-only/latin-wild.",
)
TILES_OPTION = click.option(
    "--tiles",
    "own_tiles",
    type=FOLDER,
    help="Use the files <digit>/* of this folder, as they are, in place of MNIST's.",
)

_TILES, _CANVASES, _PHOTOS = 1024, 256, 8
_CANVAS_SIDE, _PEN, _ZOOM = 280, 16, 3
_PHOTO_SIZE = (4000, 3000)


@dataclass(frozen=True)
class Images:
    contents: list[bytes]
    digits: list[int]


def tiles(data: Path, own: Path | None = None, count: int = _TILES) -> Images:
    """The first of MNIST's test digits, in negative, as 28x28 grey PNGs."""
    if own:
        paths = sorted(own.glob("[0-9]/*.*"))
        if not paths:
            raise click.ClickException(f"{own} has no files in folders named 0 to 9.")
        np.random.default_rng(0).shuffle(paths)
        return Images([p.read_bytes() for p in paths], [int(p.parent.name) for p in paths])
    images, labels = read_idx_split(data / "trainable/mnist", "t10k")
    contents = [encode(Image.fromarray(255 - image)) for image in images[:count]]
    return Images(contents, labels[:count].tolist())


def canvases(data: Path) -> Images:
    """Pen paths of pendigits' test writers, drawn black on white as a browser's RGBA canvas is."""
    paths = read_pendigits(data / "trainable/pendigits/pendigits-test.gz")
    paths = paths[:: len(paths) // _CANVASES][:_CANVASES]
    return Images([encode(_drawn(path)) for path in paths], [int(path.label) for path in paths])


def photos(data: Path) -> Images:
    """Large photos of latin-wild, enlarged to 12 MP and given a camera's grain, as JPEGs."""
    paths = sorted((data / "evaluate-only/latin-wild").glob("[0-9]/*.*"))
    paths = [path for path in paths if _is_large_photo(path)]
    paths = paths[:: max(1, len(paths) // _PHOTOS)][:_PHOTOS]
    return Images(list(map(_enlarged, paths)), [int(path.parent.name) for path in paths])


def _drawn(path: Trajectory) -> Image.Image:
    side, pen = _CANVAS_SIDE * _ZOOM, _PEN * _ZOOM
    points = np.concatenate(path.strokes)
    centre, extent = (points.min(0) + points.max(0)) / 2, np.ptp(points, axis=0).max()
    image = Image.new("L", (side, side), 255)
    canvas = ImageDraw.Draw(image)
    for stroke in path.strokes:
        line = [tuple(point) for point in (stroke - centre) * 0.65 * side / extent + side / 2]
        canvas.line(line, 0, pen)
        for point in line:
            canvas.circle(point, pen / 2, 0)
    return image.reduce(_ZOOM).convert("RGBA")


def _is_large_photo(path: Path) -> bool:
    with Image.open(path) as image:
        return image.format == "JPEG" and image.width * image.height > 10**6


def _enlarged(path: Path) -> bytes:
    with Image.open(path) as image:
        size = _PHOTO_SIZE if image.width > image.height else _PHOTO_SIZE[::-1]
        pixels = np.asarray(ImageOps.fit(image.convert("RGB"), size), np.int16)
    # Without grain, an enlarged photo is far smaller and quicker to decode than a camera's.
    grain = np.random.default_rng(0).integers(-5, 6, (*pixels.shape[:2], 1), np.int16)
    grainy = Image.fromarray((pixels + grain).clip(0, 255).astype(np.uint8))
    return encode(grainy, "JPEG", quality=90)
