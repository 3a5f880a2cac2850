"""Finds the layers in any ONNX graph, and runs it for their outputs."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import onnx
from msgspec import Struct
from numpy.typing import NDArray

from inkdigit_engine.session import Session

# onnxruntime holds all the outputs of a run at once, so a large graph is run several times.
_VALUES_A_RUN = 2**25
_OF_SHAPES = {"Shape", "Size"}
_MOVING = {
    *("Cast", "Dropout", "Expand", "Flatten", "Gather", "GatherND", "Identity", "NonZero", "Pad"),
    *("Reshape", "Slice", "Split", "Squeeze", "Tile", "Transpose", "Unsqueeze"),
}
_POINTWISE = {
    *("Abs", "Add", "BatchNormalization", "Celu", "Clip", "DequantizeLinear", "Div", "Elu", "Erf"),
    *("Exp", "Gelu", "Greater", "HardSigmoid", "HardSwish", "LeakyRelu", "Less", "LessOrEqual"),
    *("Log", "Max", "Min", "Mish", "Mul", "Neg", "PRelu", "Pow", "QuantizeLinear", "Relu", "Selu"),
    *("Sigmoid", "Softplus", "Sqrt", "Sub", "Tanh", "Where"),
}


class Chain(Struct):
    """A node and the pointwise ones that follow it: what people mean by a layer."""

    name: str
    operations: list[str]
    output: str

    @property
    def channels_first(self) -> bool:
        """Whether ONNX promises that order. For other operators it may be either."""
        return "Conv" in self.operations[0] or "Pool" in self.operations[0]


def find_chains(graph: onnx.GraphProto) -> list[Chain]:
    """Return the chains that depend on the image, in the order that they run."""
    weights = {tensor.name for tensor in graph.initializer}
    chains: list[Chain] = []
    # For each value that depends on the image, the chain that made it. The image's own is -1.
    makers = {value.name: -1 for value in graph.input if value.name not in weights}
    for node in graph.node:
        sources = [makers[name] for name in node.input if name in makers]
        # A branch or a loop reads values that it does not list.
        nested = any(attribute.HasField("g") for attribute in node.attribute)
        if node.op_type in _OF_SHAPES or not (sources or nested):
            continue
        output = next(filter(None, node.output))
        if node.op_type in _MOVING:
            # A chain ends at a transposition, so that a convolution's axes keep their order.
            maker = -1 if node.op_type == "Transpose" else sources[0]
        elif node.op_type in _POINTWISE and (maker := max(sources)) >= 0:
            chains[maker].operations.append(node.op_type)
            chains[maker].output = output
        else:
            maker = len(chains)
            chains.append(Chain(_name_of(node, weights), [node.op_type], output))
        makers.update(dict.fromkeys(filter(None, node.output), maker))
    return chains


def outputs_of(
    model: onnx.ModelProto, chains: Sequence[Chain], tensor: NDArray[np.float32]
) -> Iterator[object]:
    """Yield each chain's output, which need not be a tensor. Changes the outputs of `model`."""
    for names in _runs(model, [chain.output for chain in chains]):
        del model.graph.output[:]
        model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
        yield from _Probe(model.SerializeToString()).run_all(tensor)


class _Probe(Session):
    def run_all(self, tensor: NDArray[np.float32]) -> list[object]:
        return list(self._session.run(None, {self._input: tensor}))


def _name_of(node: onnx.NodeProto, weights: set[str]) -> str:
    # Exporters number the nodes, but keep the author's names on the weights.
    named = (name for name in node.input if name in weights and name.endswith(".weight"))
    return str(next(named, node.name)).removesuffix(".weight")


def _runs(model: onnx.ModelProto, names: list[str]) -> Iterator[list[str]]:
    sizes = {
        value.name: math.prod(max(1, axis.dim_value) for axis in value.type.tensor_type.shape.dim)
        for value in onnx.shape_inference.infer_shapes(model).graph.value_info
    }
    run: list[str] = []
    for name in names:
        if run and sum(sizes.get(each, 0) for each in (*run, name)) > _VALUES_A_RUN:
            yield run
            run = []
        run.append(name)
    if run:
        yield run
