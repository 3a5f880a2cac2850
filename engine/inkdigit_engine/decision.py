"""From a network's scores to calibrated probabilities and a status."""

import numpy as np
from numpy.typing import NDArray

from inkdigit_engine.model_file import Calibration, ModelSpec
from inkdigit_engine.result import Status

STATUSES = (Status.UNSURE, Status.SURE, Status.REJECTED)


def softmax(logits: NDArray[np.floating], temperature: float = 1.0) -> NDArray[np.float64]:
    powers: NDArray[np.float64] = np.divide(logits, temperature, dtype=np.float64)
    powers -= np.maximum.reduce(powers, -1, keepdims=True)
    np.exp(powers, powers)
    powers /= np.add.reduce(powers, -1, keepdims=True)
    return powers


def to_logits(scores: NDArray[np.floating], spec: ModelSpec) -> NDArray[np.floating]:
    return scores if spec.output.scores == "logits" else np.log(np.maximum(scores, 1e-30))


def decide(
    logits: NDArray[np.floating], spec: ModelSpec
) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """Return each row's probability for each label, and its index into `STATUSES`."""
    calibration = spec.calibration or Calibration()
    probabilities = softmax(logits, calibration.temperature)
    of_labels = probabilities[:, : len(spec.labels)]
    statuses = (of_labels.max(axis=1) > calibration.sure).astype(np.intp)
    if spec.output.rejects:
        statuses[probabilities[:, -1] >= calibration.reject] = STATUSES.index(Status.REJECTED)
    return of_labels, statuses
