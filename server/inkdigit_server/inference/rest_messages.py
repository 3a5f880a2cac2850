"""The JSON of an inference over REST, and Triton's extension that puts tensors after it."""

import binascii
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import msgspec
from msgspec import Struct

from inkdigit_engine.result import Result
from inkdigit_server.errors import InvalidRequestError, RequestTooLargeError
from inkdigit_server.http.exchange import Response, json_response
from inkdigit_server.inference import tensors
from inkdigit_server.service import Service

HEADER_LENGTH = b"inference-header-content-length"

_BINARY_HEADERS = b"content-type: application/octet-stream\r\n" + HEADER_LENGTH + b": %d\r\n"
_SPARE_MARKS = 1000


Parameters: TypeAlias = dict[str, Any] | None


class Base64(Struct):
    b64: str


class InputTensor(Struct):
    """`data` holds each image file in base64, unless `binary_data_size` is a parameter."""

    name: str
    datatype: str
    shape: list[int]
    parameters: Parameters = None
    data: list[str | Base64 | tuple[str | Base64]] = []


class RequestedOutput(Struct):
    name: str
    parameters: Parameters = None


class InferRequest(Struct):
    inputs: list[InputTensor]
    id: str | None = None
    parameters: Parameters = None
    outputs: list[RequestedOutput] | None = None


class OutputTensor(Struct, omit_defaults=True):
    name: str
    datatype: str
    shape: list[int]
    parameters: dict[str, int] | None = None
    data: list[str | int | float] | None = None


class InferResponse(Struct, omit_defaults=True):
    """`parameters` has `error.INDEX` for each image whose status is `error`."""

    model_name: str
    model_version: str
    outputs: list[OutputTensor]
    id: str = ""
    parameters: dict[str, str] = {}


class Inference(NamedTuple):
    images: list[bytes]
    shape: list[int]
    id: str
    binary: dict[str, bool]
    """For each output to give, whether it goes after the JSON."""


_DECODER = msgspec.json.Decoder(InferRequest)


def parse(service: Service, header_length: bytes | None, body: bytes) -> Inference:
    end = len(body) if header_length is None else _json_end(header_length, body)
    request = _decoded(body[:end], service.listing.limits.max_request_images)
    tensor = tensors.checked_input(service, request.inputs)
    count = tensor.shape[0]
    if _parameter(tensor, "binary_data_size", 0) != len(body) - end:
        raise InvalidRequestError("`binary_data_size` is not the number of bytes after the JSON.")
    if end < len(body):
        images = tensors.unpacked(body, count, end)
    else:
        tensors.check_elements(len(tensor.data), count)
        images = list(map(_image, tensor.data))
    default = bool(_parameter(request, "binary_data_output", False))
    binary = dict.fromkeys(tensors.output_names(request.outputs or ()), default)
    for output in request.outputs or ():
        binary[output.name] = bool(_parameter(output, "binary_data", default))
    return Inference(images, tensor.shape, request.id or "", binary)


def _parameter(owner: Any, name: str, default: object) -> object:
    return (owner.parameters or {}).get(name, default)


def _json_end(header_length: bytes, body: bytes) -> int:
    digits = header_length.strip()
    if not (digits.isdigit() and len(digits) < 20 and int(digits) <= len(body)):
        raise InvalidRequestError("Inference-Header-Content-Length is not a length in the body.")
    return int(digits)


def _decoded(text: bytes, most_images: int) -> InferRequest:
    # Millions of tiny values would take gigabytes. An image needs three marks at most.
    if len(text) > most_images and sum(map(text.count, b",[{")) > 3 * most_images + _SPARE_MARKS:
        raise RequestTooLargeError(
            f"The JSON has too many values. Send up to {most_images:,} image files, in base64."
        )
    try:
        return _DECODER.decode(text)
    except (ValueError, RecursionError) as error:
        raise InvalidRequestError(
            f"The body is not an inference request with image files in base64: {error}"
        ) from None


def _image(element: str | Base64 | tuple[str | Base64]) -> bytes:
    if isinstance(element, tuple):
        element = element[0]
    text = element.b64 if isinstance(element, Base64) else element
    # What comes before a comma is the head of a `data:` URL. The decoder would silently skip
    # the signs of the URL-safe alphabet, whose users also leave the padding out.
    digits = text.rpartition(",")[2].replace("-", "+").replace("_", "/")
    try:
        return binascii.a2b_base64(digits + "==")
    except ValueError:
        # The engine then refuses this one as no image, and the others are answered.
        return text.encode()


def response(asked: Inference, results: Sequence[Result], name: str, version: str) -> Response:
    outputs, blocks = [], []
    for key, binary in asked.binary.items():
        datatype, values = tensors.OUTPUTS[key]
        if binary:
            blocks.append(tensors.packed(datatype, values(results)))
            size = {"binary_data_size": len(blocks[-1])}
            outputs.append(OutputTensor(key, datatype, asked.shape, size))
        else:
            outputs.append(OutputTensor(key, datatype, asked.shape, data=values(results)))
    errors = tensors.error_parameters(results)
    head = json_response(InferResponse(name, version, outputs, asked.id, errors))
    if not blocks:
        return head
    return Response(b"".join([head.body, *blocks]), headers=_BINARY_HEADERS % len(head.body))
