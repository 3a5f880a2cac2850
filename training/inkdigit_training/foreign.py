"""An ONNX file from elsewhere: what it wants, and what it answers."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from google.protobuf.message import DecodeError
from numpy.typing import NDArray

from inkdigit_engine.model_file import Input
from inkdigit_engine.page import Pixels
from inkdigit_engine.preprocessing import to_tensor
from inkdigit_training.errors import ExportError
from inkdigit_training.export import IR_VERSION
from inkdigit_training.graph_edits import (
    dimensions,
    image_input,
    in_a_common_opset,
    is_fractional,
    scores_output,
)


def read_onnx(path: Path) -> onnx.ModelProto:
    """Return the model, with any weights that are kept in files beside it."""
    try:
        model = onnx.load(path, format="protobuf")
    except OSError as error:
        raise ExportError(f"it can't be read: {error.strerror}.") from None
    except (onnx.checker.ValidationError, ValueError) as error:
        raise ExportError(f"its weights are in another file, which is amiss: {error}") from None
    except DecodeError:
        model = onnx.ModelProto()
    if not model.graph.node:
        raise ExportError("it is not an ONNX file, or it was cut short.")
    model = in_a_common_opset(model)
    model.ir_version = IR_VERSION
    return model


def declared_input(model: onnx.ModelProto) -> dict[str, Any]:
    """Return the fields of `Input` that the graph's own input settles."""
    image = image_input(model)
    declared: dict[str, Any]
    match dimensions(image)[1:]:
        case [1 | 3 as channels, height, width]:
            declared = {"layout": "nchw", "channels": channels, "height": height, "width": width}
        case [height, width, 1 | 3 as channels]:
            declared = {"layout": "nhwc", "channels": channels, "height": height, "width": width}
        case [height, width]:
            declared = {"layout": "nhw", "height": height, "width": width}
        case [_]:
            declared = {"layout": "flat"}
        case _:
            declared = {}
    if not is_fractional(image):
        declared["spread"] = (1 / 255,)
    return {field: value for field, value in declared.items() if value is not None}


def original_scores(model: onnx.ModelProto, tiles: Pixels, wanted: Input) -> NDArray[np.float32]:
    """Return the scores that the unchanged model gives to each tile on its own."""
    image, tensor = image_input(model), to_tensor(tiles[:1], wanted)
    declared = dimensions(image) or [None] * tensor.ndim
    sizes = zip(declared[1:], tensor.shape[1:], strict=False)
    if len(declared) != tensor.ndim or any(own not in (None, given) for own, given in sizes):
        own = ", ".join(str(size or "any") for size in declared)
        raise ExportError(
            f"its input has shape ({own}), but {wanted.width}x{wanted.height} images with "
            f"{wanted.channels} channel(s) in layout {wanted.layout} make "
            f"{(1, *tensor.shape[1:])}. Check --size, --channels and --layout."
        )
    kind = onnx.helper.tensor_dtype_to_np_dtype(image.type.tensor_type.elem_type)
    # One at a time: as floats, 10,000 colour tiles of 224x224 take 6 GB.
    tensors = (to_tensor([tile], wanted)[0] for tile in tiles)
    values = ((one if is_fractional(image) else one.round()).astype(kind) for one in tensors)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    outputs, batch = [scores_output(model).name], declared[0] or 1
    try:
        session = onnxruntime.InferenceSession(
            model.SerializeToString(), options, providers=["CPUExecutionProvider"]
        )
        rows = [session.run(outputs, {image.name: np.stack([one] * batch)})[0] for one in values]
        return np.stack([np.reshape(row, (batch, -1))[0] for row in rows]).astype(np.float32)
    except Exception as error:  # onnxruntime's errors share no base class.
        raise ExportError(f"onnxruntime can't run it on {tensor.shape[1:]}: {error}") from None
