"""Changes to an ONNX graph from elsewhere that make it servable and keep its answers."""

import onnx
from onnx import TensorProto, helper

from inkdigit_training.errors import ExportError
from inkdigit_training.export import IR_VERSION, OPSET

# From the first with every operator that is added below, to the last in onnxruntime 1.22.
_OPSETS = range(13, 23)
_FRACTIONAL = (TensorProto.FLOAT, TensorProto.FLOAT16, TensorProto.DOUBLE)
_INPUT, _OUTPUT = "inkdigit.tiles", "inkdigit.scores"


def image_input(model: onnx.ModelProto) -> onnx.ValueInfoProto:
    # Old exporters list the weights among the inputs.
    weights = {weight.name for weight in model.graph.initializer}
    inputs = [value for value in model.graph.input if value.name not in weights]
    if len(inputs) != 1:
        names = ", ".join(value.name for value in inputs)
        raise ExportError(
            f"it has {len(inputs)} inputs ({names}), but is only ever given images. "
            "Export it again with the others fixed."
        )
    return inputs[0]


def scores_output(model: onnx.ModelProto) -> onnx.ValueInfoProto:
    """Return the first output that holds fractions. Some exporters put the label before it."""
    for value in model.graph.output:
        if is_fractional(value):
            return value
    raise ExportError(
        "none of its outputs is a tensor of scores. Export it again without the step that "
        "picks a label (ArgMax, or ZipMap in scikit-learn's exporter)."
    )


def is_fractional(value: onnx.ValueInfoProto) -> bool:
    return value.type.tensor_type.elem_type in _FRACTIONAL


def dimensions(value: onnx.ValueInfoProto) -> list[int | None]:
    """Return a tensor's shape, with None where a size is free."""
    return [
        dim.dim_value if dim.dim_value > 0 else None for dim in value.type.tensor_type.shape.dim
    ]


def in_a_common_opset(model: onnx.ModelProto) -> onnx.ModelProto:
    own = [entry.version for entry in model.opset_import if entry.domain in ("", "ai.onnx")]
    if not own:
        model.opset_import.append(helper.make_opsetid("", OPSET))
    if not own or own[0] in _OPSETS:
        return model
    try:
        return onnx.version_converter.convert_version(model, min(max(own[0], OPSET), _OPSETS[-1]))
    except (RuntimeError, onnx.version_converter.ConvertError) as error:
        raise ExportError(
            f"its opset, {own[0]}, can't be converted ({error}). Export it again in opset {OPSET}."
        ) from None


def whole_batch(model: onnx.ModelProto, shape: tuple[int, ...], columns: int) -> onnx.ModelProto:
    """Return the model with float32 at both ends, and the size of its batch declared free.

    `shape` is that of one image. A graph may still have the old size written into its nodes.
    """
    nodes = _converted(model, _INPUT, _OUTPUT)
    return _around(model, nodes, list(model.graph.initializer), shape, columns)


def one_at_a_time(model: onnx.ModelProto, shape: tuple[int, ...], columns: int) -> onnx.ModelProto:
    """Return the model in a loop over the images, each copied to fill the batch that it wants."""
    batch = (dimensions(image_input(model)) or [None])[0] or 1
    body = [
        helper.make_node("Constant", [], ["inkdigit.batch"], value_ints=[batch, *shape]),
        helper.make_node("Expand", ["inkdigit.tile", "inkdigit.batch"], ["inkdigit.copies"]),
        *_converted(model, "inkdigit.copies", "inkdigit.rows"),
        helper.make_node("Constant", [], ["inkdigit.first"], value_int=0),
        helper.make_node("Gather", ["inkdigit.rows", "inkdigit.first"], ["inkdigit.row"]),
    ]
    ends = [_floats("inkdigit.tile", *shape)], [_floats("inkdigit.row", columns)]
    loop = helper.make_graph(body, "one image", *ends, model.graph.initializer)
    scan = helper.make_node("Scan", [_INPUT], [_OUTPUT], body=loop, num_scan_inputs=1)
    return _around(model, [scan], [], shape, columns)


def _converted(model: onnx.ModelProto, source: str, result: str) -> list[onnx.NodeProto]:
    """Return the model's nodes, from float32 images in `source` to float32 rows in `result`."""
    image, scores = image_input(model), scores_output(model)
    rounding = "Identity" if is_fractional(image) else "Round"
    kind = image.type.tensor_type.elem_type
    return [
        helper.make_node(rounding, [source], [f"{source}.rounded"]),
        helper.make_node("Cast", [f"{source}.rounded"], [image.name], to=kind),
        *model.graph.node,
        helper.make_node("Cast", [scores.name], [f"{result}.float"], to=TensorProto.FLOAT),
        helper.make_node("Flatten", [f"{result}.float"], [result]),
    ]


def _around(
    model: onnx.ModelProto,
    nodes: list[onnx.NodeProto],
    weights: list[TensorProto],
    shape: tuple[int, ...],
    columns: int,
) -> onnx.ModelProto:
    ends = [_floats(_INPUT, "batch", *shape)], [_floats(_OUTPUT, "batch", columns)]
    return helper.make_model(
        helper.make_graph(nodes, "model", *ends, weights),
        opset_imports=model.opset_import,
        functions=model.functions,
        ir_version=IR_VERSION,
    )


def _floats(name: str, *shape: int | str) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)
