"""Runs a model's graph on onnxruntime."""

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from inkdigit_engine.errors import ModelFileError


class Session:
    """One graph on one core: callers scale by process, and an idle session has no threads."""

    def __init__(self, content: bytes) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.inter_op_num_threads = 1
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(
                content, options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # onnxruntime's errors share no base class.
            raise ModelFileError(f"onnxruntime can't load it: {error}") from None
        inputs = self._session.get_inputs()
        if len(inputs) != 1:
            raise ModelFileError(f"it has {len(inputs)} inputs, where it needs just the images.")
        self._input: str = inputs[0].name
        self._outputs: list[str] = [self._session.get_outputs()[0].name]

    def run(self, tensor: NDArray[np.float32]) -> NDArray[np.float32]:
        """Return the graph's first output."""
        try:
            scores: NDArray[np.float32] = self._session.run(self._outputs, {self._input: tensor})[0]
        except Exception as error:
            raise ModelFileError(f"it fails on input of shape {tensor.shape}: {error}") from None
        return scores
