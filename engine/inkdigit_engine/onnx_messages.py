"""ONNX's messages without the rest of its package, which would be a quarter of our start-up."""

from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from onnx import ModelProto, TensorProto
else:
    # protobuf makes one class for a message, so a later `import onnx` gets these same ones.
    _spec = PathFinder.find_spec("onnx.onnx_ml_pb2", find_spec("onnx").submodule_search_locations)
    _messages = module_from_spec(_spec)
    _spec.loader.exec_module(_messages)
    ModelProto, TensorProto = _messages.ModelProto, _messages.TensorProto

__all__ = ["ModelProto", "TensorProto"]
