"""Chooses a model's temperature and thresholds on examples that it was not fitted to."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar

from inkdigit_engine.decision import softmax
from inkdigit_engine.model_file import Calibration

# Half the 1 in 500 that users are told to expect, since their images are not ours.
_WRONG_WHEN_SURE = 1 / 1000
_LEAST_SURE = 0.9
# A doubtful character costs a person a glance; a rejected one loses its best guess.
_LOST_TO_REJECTION = 1 / 2000


def calibrate(logits: NDArray[np.floating], targets: NDArray[np.int64], labels: int) -> Calibration:
    """Return the calibration for a model with that many labels, not counting "none of them"."""
    rows = np.arange(len(targets))

    def loss(temperature: float) -> float:
        return float(-np.log(softmax(logits, temperature)[rows, targets] + 1e-12).mean())

    temperature = float(minimize_scalar(loss, bounds=(0.3, 5), method="bounded").x)
    probabilities = softmax(logits, temperature)[targets < labels]
    confidences = probabilities[:, :labels].max(axis=1)
    wrong = probabilities[:, :labels].argmax(axis=1) != targets[targets < labels]

    order = np.argsort(-confidences)
    good_enough = wrong[order].cumsum() <= _WRONG_WHEN_SURE * np.arange(1, len(order) + 1)
    sure = float(confidences[order][good_enough].min(initial=1))
    none = probabilities[:, labels:].sum(axis=1)
    reject = float(np.quantile(none, 1 - _LOST_TO_REJECTION))
    return Calibration(temperature, max(sure, _LEAST_SURE), min(max(reject, 0.5), 0.99))
