"""Characters drawn in the fonts of a folder."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image, ImageFont

from inkdigit_engine.page import Pixels

# These put pictures, numerals of other scripts or boxed digits in the places of ASCII.
_MISLEADING = ("symbol", "ding", "d050000l", "music", "math", "emoji", "awesome", "signwriting")
_MISSING = "\U0010fffd"


def font_glyphs(folder: Path, characters: str) -> Iterator[tuple[str, Pixels]]:
    """Yield each distinct drawing of each character, light on dark."""
    seen = set()
    for font in _fonts(folder, 64):
        seen.add(set_in(font, _MISSING).tobytes())
        for character in characters:
            pixels = set_in(font, character)
            if pixels.any() and pixels.tobytes() not in seen:
                seen.add(pixels.tobytes())
                yield character, pixels


def fonts_with(folder: Path, characters: str, size: int) -> list[ImageFont.FreeTypeFont]:
    """Return one font for each distinct way of drawing all of the characters."""
    distinct = {}
    for font in _fonts(folder, size):
        drawings = tuple(set_in(font, character).tobytes() for character in characters)
        if all(drawings) and set_in(font, _MISSING).tobytes() not in drawings:
            distinct[drawings] = font
    return list(distinct.values())


def set_in(font: ImageFont.FreeTypeFont, text: str) -> Pixels:
    """Return the text, cropped, light on dark."""
    mask = font.getmask(text)
    return np.asarray(Image.frombytes("L", mask.size, bytes(mask)))


def _fonts(folder: Path, size: int) -> Iterator[ImageFont.FreeTypeFont]:
    for path in sorted(folder.rglob("*.[ot]tf")):
        if not any(word in path.name.lower() for word in _MISLEADING):
            with suppress(OSError):  # Bitmap fonts come in fixed sizes only.
                yield ImageFont.truetype(path, size, layout_engine=ImageFont.Layout.BASIC)
