"""The model file: one ONNX graph, with everything else that it needs in its metadata."""

from typing import Annotated, Any, Literal

import msgspec
from google.protobuf.message import DecodeError, Message
from msgspec import Meta, Struct

from inkdigit_engine.errors import ModelFileError
from inkdigit_engine.model_names import version_of
from inkdigit_engine.onnx_messages import ModelProto, TensorProto
from inkdigit_engine.result import ModelInfo

FORMAT_VERSION = 1
SPEC_KEY = "inkdigit"

Side = Annotated[int, Meta(ge=4, le=1024)]
Share = Annotated[float, Meta(ge=0, le=1)]
Positive = Annotated[float, Meta(gt=0)]


class Input(Struct, frozen=True):
    """How a page becomes the graph's float32 input: `(tile / 255 - mean) / spread`."""

    preprocessing: str = "ink"
    version: int = 1
    width: Side = 28
    height: Side = 28
    channels: Literal[1, 3] = 1
    layout: Literal["nchw", "nhwc", "nhw", "flat"] = "nchw"
    invert: bool = False
    """Whether the graph wants the tile's negative. Ink tiles are light on dark."""
    mean: tuple[float, ...] = (0.0,)
    spread: tuple[Positive, ...] = (1.0,)


class Output(Struct, frozen=True):
    """What the graph's first output holds: a row for each tile, a column for each label."""

    scores: Literal["logits", "probabilities"] = "logits"
    rejects: bool = False
    """Whether one more column, the last, stands for "none of the labels"."""


class Calibration(Struct, frozen=True):
    """How scores become confidences, and confidences a status."""

    temperature: Positive = 1.0
    sure: Share = 1.0
    """Confidences above this are `sure`. Until a model is calibrated, none is."""
    reject: Share = 0.9
    """The least probability of "none of the labels" that is `rejected`."""


class Source(Struct, frozen=True):
    """A set of training data, and whom it belongs to."""

    name: str
    credit: str = ""
    licence: str = ""


class Network(Struct, frozen=True):
    """The network behind the graph, for fine-tuning. The name is looked up, never imported."""

    name: str
    arguments: dict[str, Any] = {}


class ModelSpec(Struct, frozen=True):
    labels: Annotated[tuple[str, ...], Meta(min_length=1)]
    input: Input = Input()
    output: Output = Output()
    calibration: Calibration | None = None
    description: str = ""
    licence: str = ""
    sources: tuple[Source, ...] = ()
    figures: dict[str, float] = {}
    network: Network | None = None
    format: int = FORMAT_VERSION


class _Versioned(Struct):
    format: int


def parse_graph(content: bytes) -> ModelProto:
    """Return the ONNX model in `content`, if it is whole and needs no other file."""
    try:
        graph = ModelProto.FromString(content)
    except DecodeError:
        raise ModelFileError("not an ONNX file, or one that was cut short.") from None
    if _names_external_data(graph):
        raise ModelFileError("its weights are in other files. Save it as a single file.")
    return graph


def read_spec(graph: ModelProto) -> ModelSpec:
    text = read_metadata(graph, SPEC_KEY)
    if text is None:
        raise ModelFileError(
            "it has no inkdigit metadata. Copy it again if it was cut short, "
            "or describe it with `inkdigit export`."
        )
    try:
        version = msgspec.json.decode(text, type=_Versioned).format
        if version > FORMAT_VERSION:
            raise ModelFileError(f"its format, {version}, is newer than ours. Upgrade inkdigit.")
        return msgspec.json.decode(text, type=ModelSpec)
    except msgspec.DecodeError as error:
        raise ModelFileError(f"its metadata is wrong: {error}.") from None


def info_of(name: str, content: bytes, spec: ModelSpec) -> ModelInfo:
    calibrated = spec.calibration is not None
    return ModelInfo(
        name, version_of(content), spec.labels, calibrated, spec.description, spec.output.rejects
    )


def write_spec(graph: ModelProto, spec: ModelSpec) -> None:
    """Store `spec` in `graph`. Call this last: a file cut anywhere then lacks its spec."""
    write_metadata(graph, SPEC_KEY, msgspec.json.encode(spec).decode())


def read_metadata(graph: ModelProto, key: str) -> str | None:
    return next((entry.value for entry in graph.metadata_props if entry.key == key), None)


def write_metadata(graph: ModelProto, key: str, value: str) -> None:
    kept = {entry.key: entry.value for entry in graph.metadata_props if entry.key != key}
    del graph.metadata_props[:]
    for name, text in (kept | {key: value}).items():
        graph.metadata_props.add(key=name, value=text)


def _names_external_data(message: Message) -> bool:
    # Tensors also hide in attributes, subgraphs, functions and sparse initializers.
    if isinstance(message, TensorProto):
        return message.data_location == TensorProto.EXTERNAL or bool(message.external_data)
    return any(
        _names_external_data(child)
        for field, value in message.ListFields()
        if field.message_type is not None
        for child in ([value] if isinstance(value, Message) else value)
    )
