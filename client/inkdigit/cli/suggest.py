"""Notices when the images are in another model's script."""

import os

from inkdigit import Client
from inkdigit.cli.summary import Tally
from inkdigit_engine.errors import InkdigitError
from inkdigit_engine.result import ModelInfo, Status

# Of the images with ink. Scripts share some shapes, so the wrong model is sure of a few.
_MANY_DOUBTFUL = 1 / 3
_MOSTLY_SURE = 0.6
_MOST_MODELS_TRIED = 8


def suggest_model(client: Client, used: ModelInfo, tally: Tally) -> str | None:
    """Return advice if many images were doubtful and another model is sure of most of those."""
    # A pipe can't be read twice.
    sample = list(filter(os.path.isfile, tally.doubtful_sample))
    if not sample or tally.doubtful < _MANY_DOUBTFUL * (tally.doubtful + tally.counts[Status.SURE]):
        return None
    try:
        others = [
            model.name
            for model in client.models().models
            if model.calibrated and model.version != used.version
        ]
        sure = {
            name: sum(
                result.status == Status.SURE for result in client.classify(sample, model=name)
            )
            for name in others[:_MOST_MODELS_TRIED]
        }
    except InkdigitError:
        return None  # The results are complete, and advice is not worth failing them for.
    best = max(sure, key=sure.__getitem__, default=None)
    if best is None or sure[best] < _MOSTLY_SURE * len(sample):
        return None
    return (
        f"Is this another script? {best} is sure of {sure[best]} of the {len(sample)} "
        f"doubtful images tried. Use it with --model {best}"
    )
