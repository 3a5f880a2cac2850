"""A digit reader as it is usually written: Pillow, a threshold, fit-and-pad, and onnxruntime."""

import io
from collections.abc import Sequence

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from PIL import Image

_SIDE, _FIT = 28, 20
_INK = [255] * 128 + [0] * 128


def tile_of(image: Image.Image) -> NDArray[np.uint8]:
    ink = image.convert("L").point(_INK)
    ink = ink.crop(ink.getbbox())
    scale = _FIT / max(ink.size)
    width, height = (max(1, round(side * scale)) for side in ink.size)
    tile = Image.new("L", (_SIDE, _SIDE))
    fitted = ink.resize((width, height), Image.Resampling.BILINEAR)
    tile.paste(fitted, ((_SIDE - width) // 2, (_SIDE - height) // 2))
    return np.asarray(tile)


def tensor_of(tiles: Sequence[NDArray[np.uint8]]) -> NDArray[np.float32]:
    return np.multiply(np.stack(tiles)[:, None], 1 / 255, dtype=np.float32)


class Baseline:
    def __init__(self, network: str) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(network, options)

    def __call__(self, images: Sequence[bytes]) -> list[int]:
        tensor = tensor_of([tile_of(Image.open(io.BytesIO(image))) for image in images])
        return list(self._session.run(None, {"tiles": tensor})[0].argmax(1).tolist())
