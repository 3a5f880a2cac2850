"""Characters drawn in the fonts of a folder."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageFont

from inkdigit_engine.page import Pixels

# These put pictures, numerals of other scripts or boxed digits in the places of ASCII.
_MISLEADING = ("symbol", "ding", "d050000l", "music", "math", "emoji", "awesome", "signwriting")


def font_glyphs(folder: Path, characters: str) -> Iterator[tuple[str, Pixels]]:
    """Yield each distinct drawing of each character, light on dark."""
    seen = set()
    for path in sorted(folder.rglob("*.[ot]tf")):
        if any(word in path.name.lower() for word in _MISLEADING):
            continue
        try:
            font = ImageFont.truetype(path, 64, layout_engine=ImageFont.Layout.BASIC)
        except OSError:  # Bitmap fonts come in fixed sizes only.
            continue
        seen.add(_drawn(font, "\U0010fffd").tobytes())  # The box for a missing character.
        for character in characters:
            pixels = _drawn(font, character)
            if pixels.any() and pixels.tobytes() not in seen:
                seen.add(pixels.tobytes())
                yield character, pixels


def _drawn(font: ImageFont.FreeTypeFont, character: str) -> Pixels:
    mask = font.getmask(character)
    return np.asarray(Image.frombytes("L", mask.size, bytes(mask)))
