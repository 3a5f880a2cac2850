"""From a torch network to a model file, checked before it is kept."""

import base64
import logging
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
import onnx_ir.passes.common
import safetensors.torch
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from inkdigit_engine.classifier import Classifier
from inkdigit_engine.decision import softmax, to_logits
from inkdigit_engine.errors import ModelFileError
from inkdigit_engine.model import Model
from inkdigit_engine.model_file import ModelSpec, read_metadata, write_metadata, write_spec
from inkdigit_engine.page import Pixels
from inkdigit_engine.preprocessing import to_tensor
from inkdigit_engine.reading.line_model import LineModel, is_for_lines
from inkdigit_engine.shell.files import check_destination, writing
from inkdigit_training.errors import ExportError
from inkdigit_training.fitting import predict

WEIGHTS_KEY = "inkdigit.weights"
OPSET = 18
# The newest that onnxruntime 1.22, the oldest release that we allow, can load.
IR_VERSION = 10
TOLERANCE = 1e-4
CHECKED_TILES = 64


def export(network: nn.Module, spec: ModelSpec, tiles: Pixels, path: Path) -> None:
    """Write a model file, once onnxruntime agrees with torch on `tiles`."""
    graph = _traced(network, spec, tiles)
    if spec.network is not None:
        # The graph has batch norm folded away, so fine-tuning needs the weights as they were.
        weights = {name: value.contiguous() for name, value in network.state_dict().items()}
        write_metadata(
            graph, WEIGHTS_KEY, base64.b64encode(safetensors.torch.save(weights)).decode()
        )
    write_model(graph, spec, tiles, lambda batch: predict(network, batch, spec.input), path)


def write_model(
    graph: onnx.ModelProto,
    spec: ModelSpec,
    tiles: Pixels,
    original: Callable[[Pixels], NDArray[np.float32]],
    path: Path,
) -> None:
    """Write a model file, if the engine loads it and gets the `original` scores in any batch."""
    model = onnx_ir.from_proto(graph)
    # Nodes carry stack traces, with the paths of the machine that exported them.
    onnx_ir.passes.common.ClearMetadataAndDocStringPass()(model)
    graph = onnx_ir.to_proto(model)
    graph.ir_version = IR_VERSION
    write_spec(graph, spec)
    content = graph.SerializeToString()
    try:
        served = LineModel if is_for_lines(spec) else Classifier
        _check_agreement(served(content, path.stem), tiles[:CHECKED_TILES], original)
    except ModelFileError as error:
        raise ExportError(f"The model can't be served, so nothing was written: {error}") from None
    with writing(path) as file:
        file.write(content)


def stored_weights(graph: onnx.ModelProto) -> dict[str, Tensor] | None:
    """Return the weights that a model file keeps for fine-tuning, if it keeps any."""
    text = read_metadata(graph, WEIGHTS_KEY)
    return None if text is None else safetensors.torch.load(base64.b64decode(text))


def check_model_path(path: Path, overwrite: bool) -> None:
    """Refuse, before any work is done, a place where a model must not or can't be written."""
    if path.suffix.lower() != ".onnx" or path.name.startswith(".") or path.is_dir():
        raise ExportError(f"{path}: a model is a file named NAME.onnx, and is served as NAME.")
    check_destination(path, overwrite)


def _traced(network: nn.Module, spec: ModelSpec, tiles: Pixels) -> onnx.ModelProto:
    example = torch.from_numpy(to_tensor([tiles[0], tiles[-1], tiles[0]], spec.input))
    free = {0: "batch"} | ({3: "width"} if is_for_lines(spec) else {})
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            program = torch.onnx.export(
                network.eval(),
                (example,),
                input_names=["tiles"],
                output_names=["scores"],
                dynamic_shapes=(free,),
                opset_version=OPSET,
                external_data=False,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        cause = str(error.__cause__ or error).strip().splitlines()[0]
        raise ExportError(
            f"torch can't turn the network into a graph: {cause} Its forward pass must not branch "
            "on a tensor's values, or fix the size of the batch."
        ) from error
    assert program is not None
    graph: onnx.ModelProto = program.model_proto
    return graph


def _check_agreement(
    model: Model, tiles: Pixels, original: Callable[[Pixels], NDArray[np.float32]]
) -> None:
    # One answer for all batch sizes: a network that mixes a batch's images does so in torch too.
    expected = softmax(to_logits(original(tiles), model.spec))
    for count in (1, 2, 7, len(tiles)):
        gap = np.abs(softmax(model.logits(tiles[:count])) - expected[:count]).max()
        if not gap <= TOLERANCE:
            raise ExportError(
                f"In a batch of {count}, the probabilities differ from the original's by "
                f"{gap:.2g}, so nothing was written. Does the network use chance, or mix the "
                "images of a batch?"
            )
