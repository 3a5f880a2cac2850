"""Fitting and calibrating a model that reads a line without being told where its characters are.

Targets are rows of label indices, padded with -1. The last class is CTC's blank.
"""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from torch import Tensor
from torch.nn import functional

from inkdigit_engine.model_file import Calibration

PADDING = -1
# Of the validation lines, which are distorted, and some of them past reading.
_WRONG_WHEN_SURE = 1 / 100
_LEAST_SURE = 0.9


@dataclass(frozen=True)
class WholeLine:
    def loss(self, outputs: Tensor, goals: Tensor) -> Tensor:
        return _surprise(outputs, goals).mean()

    def right(self, outputs: Tensor, targets: Tensor) -> Tensor:
        wanted = functional.pad(targets, (0, outputs.shape[1] - targets.shape[1]), value=PADDING)
        return (_best_path(outputs) == wanted).all(dim=1)


def calibrate_lines(logits: NDArray[np.float32], targets: NDArray[np.int64]) -> Calibration:
    """Return the temperature, and the least probability of a whole text that is `sure`."""
    outputs, goals = torch.from_numpy(logits), torch.from_numpy(targets)

    def loss(temperature: float) -> float:
        return WholeLine().loss(outputs / temperature, goals).item()

    best = minimize_scalar(loss, bounds=(0.5, 4), method="bounded", options={"xatol": 0.01})
    temperature = float(best.x)
    confidences = (-_surprise(outputs / temperature, _best_path(outputs))).exp()
    confidences, order = confidences.sort(descending=True)
    mistakes = (~WholeLine().right(outputs, goals))[order].cumsum(0)
    safe = mistakes <= _WRONG_WHEN_SURE * torch.arange(1, len(order) + 1)
    sure = float(confidences[safe].min()) if safe.any() else 1.0
    return Calibration(temperature, min(max(sure, _LEAST_SURE), 1))


def _surprise(outputs: Tensor, texts: Tensor) -> Tensor:
    """Return the negative log probability of each row's text."""
    rows, frames, classes = outputs.shape
    return functional.ctc_loss(
        outputs.log_softmax(2).transpose(0, 1),
        texts.clamp(min=0),
        torch.full((rows,), frames),
        (texts != PADDING).sum(1),
        blank=classes - 1,
        reduction="none",
        zero_infinity=True,
    )


def _best_path(outputs: Tensor) -> Tensor:
    blank = outputs.shape[2] - 1
    best = outputs.argmax(2)
    skipped = (best == blank) | (best == functional.pad(best, (1, -1), value=blank))
    order = skipped.int().argsort(dim=1, stable=True)
    return best.masked_fill(skipped, PADDING).gather(1, order)
