"""Pictures of what happens before the network: preprocessing, and finding strokes."""

import cv2
import numpy as np
from msgspec.structs import replace

from inkdigit_engine.explaining.drawing import fitted, in_colour, png_of
from inkdigit_engine.explanation import Picture
from inkdigit_engine.ink.masks import Rect
from inkdigit_engine.ink.watching import Step, WatchedPage
from inkdigit_engine.model_file import Input
from inkdigit_engine.page import Page, Pixels
from inkdigit_engine.preprocessing import preprocessing_for, to_tensor
from inkdigit_engine.preprocessing.strokes import page_strokes
from inkdigit_engine.result import Box
from inkdigit_engine.strokes.pictures import stage_pictures

_BLUE = (10, 132, 255)
_RED = (1.0, 0.3, 0.25)
_STEPS = {
    Step.GREY: ("Grey", "Reduced, in the mix of colours that best parts ink from paper."),
    Step.SHEET: ("Sheet cut out", "A plain patch was taken for the paper. Only it is searched."),
    Step.MARKS: ("Paper removed", "What differs from the paper, light on black."),
    Step.RULES: ("Lines erased", "Lines across the whole frame were taken for ruling."),
    Step.FRAME: ("Box erased", "A box, a ring or an underline was taken not to be writing."),
    Step.WRITING: ("Writing chosen", "The blue box is kept. Any marks in red are left out."),
    Step.CLOSER: ("A closer look", "The writing is small, so its surroundings are searched again."),
    Step.BACK: ("Back to the wider view", "That held no writing, so this view counts."),
    Step.EDGE: ("Only the sheet's edge", "This follows the sheet's outline, so it is no writing."),
    Step.DUST: ("Too small", "This is so small for the image that it was taken for dust."),
    Step.INK: ("Ink", "The writing alone, cropped."),
    Step.MENDED: ("Mended", "The ink was in pieces, so its small gaps were closed."),
}
_OF_MARKS = (
    Step.MARKS,
    Step.RULES,
    Step.FRAME,
    Step.WRITING,
    Step.EDGE,
    Step.DUST,
    Step.INK,
    Step.MENDED,
)
_STROKES = {
    "image": ("Ink tile", "The ink, centred and scaled."),
    "directions": ("Directions", "The gradient turned by 90°, coloured by its angle."),
    "groups": ("Groups", "Neighbours that align, with their flow made to agree."),
    "segments": ("Segments", "The lines and arcs fitted to the groups."),
}


def prepare(page: Page, wanted: Input) -> tuple[Pixels | None, tuple[Picture, ...]]:
    """Return the model's tile, or None for a blank page, and a picture of each step to it."""
    seen: list[tuple[Step, Pixels, Rect | None]] = []

    def observe(step: Step, pixels: Pixels, rect: Rect | None) -> None:
        if step not in (Step.RULES, Step.MENDED) or not np.array_equal(pixels, seen[-1][1]):
            seen.append((step, pixels, rect))

    watched = WatchedPage(page.pixels, page.width, page.height, observe)
    tile, box = preprocessing_for(wanted)(watched, wanted) or (None, None)
    last = _stretched(page) if tile is None else _input(tile, wanted)
    return tile, (_image(page, box), *(_step(*each) for each in seen), last)


def stroke_pictures(page: Page) -> tuple[Picture, ...]:
    found = page_strokes(page)
    stages = stage_pictures(found[0]) if found else {}
    return tuple(Picture(name, *_STROKES[name], png_of(stage)) for name, stage in stages.items())


def _image(page: Page, box: Box | None) -> Picture:
    note = f"Decoded and upright: {page.width:,} × {page.height:,} pixels."
    canvas = in_colour(fitted(page.pixels))
    if box:
        note += f" The blue box, {box.width:,} × {box.height:,}, is the part that was read."
        _outline(canvas, (box.left, box.top, box.width, box.height), page.width, page.height)
    return Picture("image", "Image", note, png_of(canvas))


def _step(step: Step, pixels: Pixels, rect: Rect | None) -> Picture:
    title, note = _STEPS[step]
    rows, columns = pixels.shape[:2]
    peak = int(pixels.max())
    if step is Step.MARKS:
        note += f" The strongest mark differs by {peak} of 255 grey levels."
    if step in _OF_MARKS:
        # Pencil is as good as ink to the engine, and must be as easy to see.
        pixels = cv2.convertScaleAbs(pixels, alpha=255 / max(1, peak))
    if rect is None:
        return Picture(step.value, title, note, png_of(fitted(pixels)))
    left, top, width, height = rect
    kept = np.s_[top : top + height, left : left + width]
    tinted = (pixels[..., None] * _RED).astype(np.uint8)
    tinted[kept] = pixels[kept][..., None]
    canvas = fitted(tinted)
    _outline(canvas, rect, columns, rows)
    return Picture(step.value, title, note, png_of(canvas))


def _input(tile: Pixels, wanted: Input) -> Picture:
    unscaled = replace(wanted, layout="nhwc", mean=(0.0,), spread=(1.0,))
    pixels = np.rint(255 * to_tensor([tile], unscaled)[0]).astype(np.uint8)
    note = (
        f"All that the network sees: {wanted.width} × {wanted.height} pixels, made by the "
        f"preprocessing {wanted.preprocessing!r}, version {wanted.version}."
    )
    if wanted.preprocessing == "binary" and not np.isin(tile, (0, 255)).all():
        note += " The image had to be scaled, so closing-radius can only be unsure of it."
    shown = pixels[..., 0] if wanted.channels == 1 else pixels
    return Picture("input", "Network's input", note, png_of(fitted(shown)))


def _stretched(page: Page) -> Picture:
    pixels = fitted(page.pixels)
    full = cv2.normalize(pixels, np.empty_like(pixels), 0, 255, cv2.NORM_MINMAX)
    note = "The image at full contrast, to show any writing that was missed. The engine stops here."
    return Picture("contrast", "Nothing found", note, png_of(np.asarray(full, np.uint8)))


def _outline(canvas: Pixels, rect: Rect, width: int, height: int) -> None:
    """Draw around `rect`, which refers to a picture of that width and height."""
    size = np.array(canvas.shape[1::-1])
    corner, sides = np.reshape(rect, (2, 2)) * size / (width, height)
    corners = np.clip([corner - 2, corner + sides + 1], 0, size - 1).round().astype(int).tolist()
    cv2.rectangle(canvas, corners[0], corners[1], _BLUE, 2)
