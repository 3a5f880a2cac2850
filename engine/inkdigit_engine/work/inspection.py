"""A worker's check of a model file, before any request is put to it."""

import numpy as np
from numpy.typing import NDArray

from inkdigit_engine.classifier import Classifier
from inkdigit_engine.errors import ModelFileError
from inkdigit_engine.model_file import info_of, parse_graph, read_spec
from inkdigit_engine.preprocessing.line import FRAME, HEIGHT
from inkdigit_engine.reading.line_model import LineModel, is_for_lines
from inkdigit_engine.work.orders import ModelFile, Verdict


def inspect(file: ModelFile, trial: bool) -> Verdict:
    try:
        spec = read_spec(parse_graph(file.content))
        reads_lines = is_for_lines(spec)
        if trial:
            _try_out(file, reads_lines)
    except ModelFileError as error:
        return Verdict(fault=str(error))
    return Verdict(info_of(file.name, file.content, spec), reads_lines=reads_lines)


def _try_out(file: ModelFile, reads_lines: bool) -> None:
    """Loading runs blanks of one shape. This runs another shape, which finds a fixed one."""
    noise = np.random.default_rng(0).integers
    scores: NDArray[np.floating]
    if reads_lines:
        scores = LineModel(file.content, file.name).frames(noise(0, 256, (HEIGHT, 24 * FRAME), "B"))
    else:
        model = Classifier(file.content, file.name)
        size = model.spec.input
        scores = model.logits(noise(0, 256, (3, size.height, size.width), "B"))
    if np.isnan(scores).any():
        raise ModelFileError("its scores are not numbers. Its training may have diverged.")
