"""The `model.py` of Triton's Python backend."""

import os
import sys
from typing import Any

import numpy as np
import triton_python_backend_utils as triton


class TritonPythonModel:
    def initialize(self, _: object) -> None:
        # The embedded interpreter ignores this variable.
        sys.path += os.environ["PYTHONPATH"].split(os.pathsep)
        from benchmarks.peers.hosted.readers import READER_VARIABLE, load_reader

        self._read = load_reader(os.environ[READER_VARIABLE])

    def execute(self, requests: list[Any]) -> list[Any]:
        groups = [request.inputs()[0].as_numpy()[:, 0] for request in requests]
        values = np.array(self._read([image for group in groups for image in group]), np.int64)
        responses, start = [], 0
        for group in groups:
            column = values[start : start + len(group), None]
            responses.append(triton.InferenceResponse([triton.Tensor("value", column)]))
            start += len(group)
        return responses
