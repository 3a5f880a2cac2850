"""Says how a network or its description does not fit, before time is spent on it."""

from collections import Counter

import msgspec
import numpy as np
from numpy.typing import NDArray
from torch import nn

from inkdigit_engine.model_file import ModelSpec
from inkdigit_engine.preprocessing import preprocessing_for, to_tensor
from inkdigit_training.errors import NetworkError
from inkdigit_training.fitting import predict


def check_spec(spec: ModelSpec) -> None:
    try:
        # Limits on a struct's fields are checked only when it is decoded.
        msgspec.json.decode(msgspec.json.encode(spec), type=ModelSpec)
    except (msgspec.ValidationError, TypeError) as error:
        raise NetworkError(f"The model's description is wrong: {error}.") from None
    preprocessing_for(spec.input)
    label, count = Counter(spec.labels).most_common(1)[0]
    if count > 1 or "" in spec.labels:
        cause = f"{label!r} is given {count} times" if count > 1 else "one is empty"
        raise NetworkError(f"Each score needs a label of its own, but {cause}.")
    wanted = spec.input
    if not {len(wanted.mean), len(wanted.spread)} <= {1, wanted.channels}:
        raise NetworkError(
            f"The mean and the spread each need one value, or one for each of the input's "
            f"channels, of which there are {wanted.channels}."
        )


def check_fit(network: nn.Module, spec: ModelSpec) -> None:
    check_spec(spec)
    if not isinstance(network, nn.Module):
        raise NetworkError(f"The network is a {type(network).__name__}, not a torch.nn.Module.")
    blanks = np.zeros((2, spec.input.height, spec.input.width), np.uint8)
    try:
        scores = predict(network, blanks, spec.input)
    except Exception as error:  # The network may be a user's own code.
        shape = to_tensor(blanks, spec.input).shape
        raise NetworkError(
            f"The network must turn a tensor of shape {shape} into one of scores, but fails: "
            f"{error}. Check the input's size, channels and layout."
        ) from error
    check_columns(scores, 2, spec)


def check_columns(scores: NDArray[np.floating], images: int, spec: ModelSpec) -> None:
    needed = images, len(spec.labels) + spec.output.rejects
    if scores.shape != needed:
        extra = ' and "none of them"' if spec.output.rejects else ""
        raise NetworkError(
            f"For {images} images the network gives scores of shape {scores.shape}, but "
            f"{len(spec.labels)} labels{extra} need {needed}. Give one label for each score."
        )
