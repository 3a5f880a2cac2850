"""The scores and thresholds behind a status, as numbers and in words."""

import math

import numpy as np
from numpy.typing import NDArray

from inkdigit_engine.decision import decide
from inkdigit_engine.explanation import Decision, Score, share
from inkdigit_engine.model_file import Calibration, ModelSpec
from inkdigit_engine.result import Result, Status

MOST_SCORES = 12


def decision_of(logits: NDArray[np.floating], spec: ModelSpec) -> Decision:
    calibration = spec.calibration or Calibration()
    [choice] = decide(logits, spec)
    return Decision(
        tuple(Score(spec.labels[at], chance) for at, chance in choice.ranked()[:MOST_SCORES]),
        calibration.sure,
        spec.calibration is not None,
        choice.none if spec.output.rejects else None,
        calibration.reject if spec.output.rejects else None,
    )


def reason_for(result: Result, decision: Decision | None) -> str:
    if decision is None:
        return "Nothing stood out from the paper as writing, so the network was not run."
    best, none = decision.scores[0], decision.none or 0
    if math.isnan(best.probability):
        return "The network's scores are not numbers. Look for the first layer that says so."
    if result.status is Status.REJECTED:
        return (
            f'"None of the labels" scored {share(none)}, and this model rejects an image from '
            f"{decision.rejected_from:.2%}. The likeliest label was {best.label}."
        )
    scored = f"The label {best.label} scored {share(best.probability)}"
    threshold = f"the {decision.sure_from:.2%} from which this model is sure"
    if result.status is Status.SURE:
        return f"{scored}, which reaches {threshold}."
    if not decision.calibrated:
        return (
            f"{scored}, but this model is uncalibrated, so it is never sure. "
            "`inkdigit export --calibrate` sets its thresholds."
        )
    rivals = [(score.probability, f"The label {score.label}") for score in decision.scores[1:]]
    probability, rival = max([*rivals, (none, '"None of the labels"')])
    return f"{scored}, short of {threshold}. {rival} scored {share(probability)}."
