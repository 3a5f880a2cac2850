"""Between tensors and the engine's images and results, for both transports."""

import struct
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from inkdigit_engine.result import Result
from inkdigit_server.errors import InvalidRequestError
from inkdigit_server.service import Service

INPUT = "image"
BYTES = "BYTES"
NO_VALUE = -1

_LENGTH = struct.Struct("<I")
# They change where an output goes or what it means, so ignoring them would give wrong answers.
_UNSUPPORTED = ("classification", "shared_memory_region")


class Output(NamedTuple):
    datatype: str
    values: Callable[[Sequence[Result]], list[Any]]


OUTPUTS = {
    "label": Output(BYTES, lambda results: [result.label or "" for result in results]),
    "value": Output(
        "INT64", lambda results: [NO_VALUE if r.value is None else r.value for r in results]
    ),
    "confidence": Output("FP32", lambda results: [result.confidence or 0.0 for result in results]),
    "status": Output(BYTES, lambda results: [result.status for result in results]),
}


def checked_input(service: Service, inputs: Sequence[Any]) -> Any:
    """Return the one input, whose `shape` then starts with a usable number of images."""
    if len(inputs) != 1 or inputs[0].name != INPUT or inputs[0].datatype != BYTES:
        raise InvalidRequestError(
            f"The model takes one input, {INPUT!r}, of datatype {BYTES}. "
            "Each element is an image file, such as a PNG."
        )
    tensor = inputs[0]
    shape = tensor.shape[:3]
    if not shape or shape[0] < 0 or shape[1:] not in ([], [1]):
        raise InvalidRequestError(f"The shape of {INPUT!r} must be [N] or [N, 1], for N images.")
    _check_parameters(tensor)
    service.check_count(shape[0])
    return tensor


def output_names(requested: Sequence[Any]) -> list[str]:
    """Return the outputs to give: all of them, unless some are requested."""
    names: list[str] = []
    for output in requested:
        if output.name not in OUTPUTS or output.name in names:
            raise InvalidRequestError(
                f"The output {output.name[:100]!r} is unknown, or is asked for twice. "
                f"The outputs: {', '.join(OUTPUTS)}."
            )
        _check_parameters(output)
        names.append(output.name)
    return names or list(OUTPUTS)


def _check_parameters(tensor: Any) -> None:
    for name in _UNSUPPORTED:
        if name in (tensor.parameters or ()):
            raise InvalidRequestError(f"The parameter {name!r} is not supported. Leave it out.")


def check_elements(found: int, count: int) -> None:
    if found != count:
        raise InvalidRequestError(
            f"The shape of {INPUT!r} says {count:,} images, but its data has {found:,}."
        )


def unpacked(raw: bytes, count: int, offset: int = 0) -> list[bytes]:
    """Return the elements of a raw BYTES tensor that runs from `offset` to the end."""
    images = []
    read_length, last = _LENGTH.unpack_from, len(raw) - _LENGTH.size
    for _ in range(count):
        if offset > last:
            break
        start = offset + _LENGTH.size
        offset = start + read_length(raw, offset)[0]
        images.append(raw[start:offset])
    if offset != len(raw) or len(images) != count:
        raise InvalidRequestError(
            f"The raw data of {INPUT!r} is not {count:,} elements, "
            "each after its length in 4 little-endian bytes."
        )
    return images


def packed(datatype: str, values: list[Any]) -> bytes:
    if datatype != BYTES:
        return struct.pack(f"<{len(values)}{'q' if datatype == 'INT64' else 'f'}", *values)
    # Few of them differ, so each is encoded once.
    elements = {text: _LENGTH.pack(len(data := text.encode())) + data for text in set(values)}
    return b"".join(map(elements.__getitem__, values))


def error_parameters(results: Sequence[Result]) -> dict[str, str]:
    """Return the reason for each status of `error`, under the image's index."""
    return {
        f"error.{index}": f"{result.error.cause}: {result.error.message}"
        for index, result in enumerate(results)
        if result.error
    }
