"""Chooses a model's temperature and thresholds on examples that it was not fitted to."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import betaincinv

from inkdigit_engine.decision import softmax
from inkdigit_engine.model_file import Calibration

_PROMISED = 1 / 500
# Half of what users are told to expect, since their images are not ours.
_AIMED_AT = _PROMISED / 2
_CONFIDENCE_LEVEL = 0.95
# By the rule of three, fewer images can't show that the promise is kept, even with no mistake.
ENOUGH_IMAGES = 3 / _PROMISED
_LEAST_SURE = 0.9
_LEAST_SURE_UNPROVEN = 0.99
# How far a confidence may differ between runtimes.
_ROUNDING = 1e-5
# A doubtful character costs a person a glance; a rejected one loses its best guess.
_LOST_TO_REJECTION = 1 / 2000


def calibrate(
    logits: NDArray[np.floating],
    targets: NDArray[np.int64],
    labels: int,
    *,
    images: int | None = None,
    temperature: float | None = None,
    allowed: float | None = None,
) -> Calibration:
    """Return the calibration for a model with that many labels, not counting "none of them".

    `images` is how many real images the labelled rows were made from, if fewer than one each:
    variants of an image are no new evidence. `temperature` is fitted unless it is given.
    `allowed` is the share of sure answers that may be wrong on these very rows, with no margin
    for luck: for rows that are many, and were made harder than real images.
    """
    labelled = targets < labels
    images = images or int(labelled.sum())
    few = images < ENOUGH_IMAGES
    # A few easy images would sharpen every answer without limit.
    temperature = temperature or _best_temperature(logits, targets, least=1 if few else 0.3)
    probabilities = softmax(logits[labelled], temperature)
    wrong = probabilities[:, :labels].argmax(axis=1) != targets[labelled]
    sure = _least_sure(probabilities[:, :labels].max(axis=1), wrong, images, allowed)
    none = np.quantile(probabilities[:, labels:].sum(axis=1), 1 - _LOST_TO_REJECTION)
    return Calibration(temperature, sure, float(np.clip(none, 0.9 if few else 0.5, 0.99)))


def _best_temperature(
    logits: NDArray[np.floating], targets: NDArray[np.int64], least: float
) -> float:
    # A model with no column for "none of them" has no right answer to give for such a row.
    answerable = targets < logits.shape[1]
    logits, targets = logits[answerable], targets[answerable]
    rows = np.arange(len(targets))

    def loss(temperature: float) -> float:
        return float(-np.log(softmax(logits, temperature)[rows, targets] + 1e-12).mean())

    return float(minimize_scalar(loss, bounds=(least, 20), method="bounded").x)


def _least_sure(
    confidences: NDArray[np.float64], wrong: NDArray[np.bool_], images: int, allowed: float | None
) -> float:
    """Return the threshold that was seen to be safe, raised if that may have been luck."""
    thresholds = np.append(0, np.sort(confidences[wrong]) + _ROUNDING)
    passing = len(confidences) - np.searchsorted(np.sort(confidences), thresholds)
    mistakes = wrong.sum() - np.searchsorted(np.sort(confidences[wrong]), thresholds)
    seen = thresholds[mistakes <= (allowed or _AIMED_AT) * passing].min()
    if allowed:
        return float(np.clip(seen, _LEAST_SURE, 1))

    # The Clopper-Pearson bound on the share of wrong answers above each threshold.
    weight = images / len(confidences)
    at_worst = betaincinv(mistakes * weight + 1, (passing - mistakes) * weight, _CONFIDENCE_LEVEL)
    proven = thresholds[at_worst <= _PROMISED].min(initial=_LEAST_SURE_UNPROVEN)
    return float(np.clip(max(seen, proven), _LEAST_SURE, 1))
