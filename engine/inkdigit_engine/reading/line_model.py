"""A model that reads a whole line at once."""

from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from inkdigit_engine.decision import softmax
from inkdigit_engine.errors import ModelFileError
from inkdigit_engine.model import Model
from inkdigit_engine.model_file import Calibration, ModelSpec, parse_graph, read_spec
from inkdigit_engine.page import Pixels
from inkdigit_engine.preprocessing.line import FRAME, HEIGHT

PREPROCESSING = "line"
# Jitter resamples every line in training, so a network knows only slightly soft strokes.
_NUDGE = np.array([[1, 0, 0.3], [0, 1, 0.3]])


class LineModel(Model):
    def __init__(self, content: bytes, name: str) -> None:
        super().__init__(content, name)
        spec = self.spec
        if (spec.input.preprocessing, spec.input.version) != (PREPROCESSING, 1):
            raise ModelFileError("it is not a line model, or it needs a newer inkdigit.")
        if any(len(label) != 1 for label in spec.labels):
            raise ModelFileError("each label of a line model must be one character.")
        self.calibration = spec.calibration or Calibration()
        shape = self._session.run(np.zeros((1, 1, HEIGHT, 8 * FRAME), np.float32)).shape
        if shape != (wanted := (1, 8, len(spec.labels) + 1)):
            raise ModelFileError(f"its output has shape {shape}, but its labels need {wanted}.")

    def frames(self, tile: Pixels) -> NDArray[np.float64]:
        """Return each frame's calibrated probability for each label, and last for the blank."""
        softened = cv2.warpAffine(tile, _NUDGE, tile.shape[::-1])
        tensor = np.multiply(softened[None, None], np.float32(1 / 255), dtype=np.float32)
        return softmax(self._session.run(tensor)[0], self.calibration.temperature)


def is_for_lines(spec: ModelSpec) -> bool:
    return spec.input.preprocessing == PREPROCESSING


def is_line_model(path: Path) -> bool:
    try:
        return is_for_lines(read_spec(parse_graph(path.read_bytes())))
    except (OSError, ModelFileError):
        return False
