"""From a network's scores to calibrated probabilities and a status."""

from math import exp

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from inkdigit_engine.model_file import Calibration, ModelSpec
from inkdigit_engine.result import Status

_SURE, _UNSURE = Status.SURE, Status.UNSURE


class Choice(Struct, frozen=True, gc=False):
    status: Status
    best: int
    """The place of the likeliest label, even if the status is `rejected`."""
    confidence: float
    none: float
    """The probability that it is none of the labels."""
    _weights: list[float]
    _total: float

    def names(self, place: int) -> bool:
        """Return whether the answer is that label, be it sure or unsure."""
        return self.best == place and self.status is not Status.REJECTED

    def ranked(self) -> list[tuple[int, float]]:
        """Return each label's place and probability, likeliest first."""
        chances = enumerate(weight / self._total for weight in self._weights)
        return sorted(chances, key=lambda pair: -pair[1])


def softmax(logits: NDArray[np.floating], temperature: float = 1.0) -> NDArray[np.float64]:
    powers: NDArray[np.float64] = np.divide(logits, temperature, dtype=np.float64)
    powers -= np.maximum.reduce(powers, -1, keepdims=True)
    np.exp(powers, powers)
    powers /= np.add.reduce(powers, -1, keepdims=True)
    return powers


def to_logits(scores: NDArray[np.floating], spec: ModelSpec) -> NDArray[np.floating]:
    return scores if spec.output.scores == "logits" else np.log(np.maximum(scores, 1e-30))


def decide(logits: NDArray[np.floating], spec: ModelSpec) -> list[Choice]:
    """Return a choice for each row.

    It is plain Python, because numpy's ten calls would add a fifth to the time of a lone image.
    """
    calibration = spec.calibration or Calibration()
    sharpness, rejects, choices = 1 / calibration.temperature, spec.output.rejects, []
    for row in logits.tolist():
        most = max(row)
        weights = [exp((logit - most) * sharpness) for logit in row]
        total = sum(weights)
        none = weights.pop() / total if rejects else 0.0
        heaviest = max(weights)
        confidence = heaviest / total
        status = _SURE if confidence > calibration.sure else _UNSURE
        if rejects and none >= calibration.reject:
            status = Status.REJECTED
        choices.append(Choice(status, weights.index(heaviest), confidence, none, weights, total))
    return choices
