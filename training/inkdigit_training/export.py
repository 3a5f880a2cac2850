"""From a torch network to a model file, checked before it is kept."""

import base64
import logging
import warnings
from pathlib import Path

import numpy as np
import onnx
import onnx_ir.passes.common
import safetensors.torch
import torch
from torch import nn

from inkdigit_engine.classifier import Classifier
from inkdigit_engine.decision import softmax, to_logits
from inkdigit_engine.model_file import ModelSpec, write_metadata, write_spec
from inkdigit_engine.page import Pixels
from inkdigit_engine.preprocessing import to_tensor
from inkdigit_training.errors import ExportError
from inkdigit_training.files import replacing
from inkdigit_training.fitting import predict

WEIGHTS_KEY = "inkdigit.weights"
_OPSET = 18
_IR_VERSION = 10
_TOLERANCE = 1e-4


def export(network: nn.Module, spec: ModelSpec, tiles: Pixels, path: Path) -> None:
    """Write a model file, once onnxruntime agrees with torch on `tiles`."""
    graph = _traced(network, spec, tiles)
    if spec.network is not None:
        # The graph has batch norm folded away, so fine-tuning needs the weights as they were.
        weights = {name: value.contiguous() for name, value in network.state_dict().items()}
        write_metadata(
            graph, WEIGHTS_KEY, base64.b64encode(safetensors.torch.save(weights)).decode()
        )
    write_spec(graph, spec)
    content = graph.SerializeToString()
    _check_agreement(network, Classifier(content, path.stem), tiles)
    with replacing(path) as file:
        file.write(content)


def _traced(network: nn.Module, spec: ModelSpec, tiles: Pixels) -> onnx.ModelProto:
    example = torch.from_numpy(to_tensor([tiles[0], tiles[-1], tiles[0]], spec.input))
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network.eval(),
            (example,),
            input_names=["tiles"],
            output_names=["scores"],
            dynamic_shapes=({0: "batch"},),
            opset_version=_OPSET,
            external_data=False,
            verbose=False,
        )
    assert program is not None
    # Nodes carry stack traces, with the paths of the machine that exported them.
    onnx_ir.passes.common.ClearMetadataAndDocStringPass()(program.model)
    graph: onnx.ModelProto = program.model_proto
    graph.ir_version = _IR_VERSION
    return graph


def _check_agreement(network: nn.Module, classifier: Classifier, tiles: Pixels) -> None:
    spec = classifier.spec
    for count in (1, 2, 7, 256):
        expected = softmax(to_logits(predict(network, tiles[:count], spec.input), spec))
        gap = np.abs(softmax(classifier.logits(tiles[:count])) - expected).max()
        if not gap <= _TOLERANCE:
            raise ExportError(
                f"In a batch of {len(expected)}, onnxruntime's probabilities differ from torch's "
                f"by {gap:.2g}, so nothing was written. Does the network use chance, or mix the "
                "images of a batch?"
            )
