"""The messages of an inference over gRPC."""

from collections.abc import Sequence
from typing import NamedTuple

from inkdigit_engine.result import Result
from inkdigit_proto.inference import inference_pb2 as pb
from inkdigit_server.errors import InvalidRequestError
from inkdigit_server.inference import tensors
from inkdigit_server.service import Service


class Layout(NamedTuple):
    """All that the response needs of its request."""

    id: str
    shape: list[int]
    outputs: list[str]
    raw: bool


def parse(service: Service, request: pb.ModelInferRequest) -> tuple[list[bytes], Layout]:
    tensor = tensors.checked_input(service, request.inputs)
    shape, raw, typed = tensor.shape[:], request.raw_input_contents, tensor.contents.bytes_contents
    if len(raw) > 1 or (raw and typed):
        raise InvalidRequestError("Give the images once: in `raw_input_contents` or `contents`.")
    if not raw:
        tensors.check_elements(len(typed), shape[0])
    images = tensors.unpacked(raw[0], shape[0]) if raw else typed[:]
    return images, Layout(request.id, shape, tensors.output_names(request.outputs), bool(raw))


def response(
    layout: Layout, results: Sequence[Result], name: str, version: str
) -> pb.ModelInferResponse:
    """The outputs are raw if the input was, since a client may know only its own way."""
    message = pb.ModelInferResponse(model_name=name, model_version=version, id=layout.id)
    for key in layout.outputs:
        datatype, values_of = tensors.OUTPUTS[key]
        output = message.outputs.add(name=key, datatype=datatype, shape=layout.shape)
        values = values_of(results)
        if layout.raw:
            message.raw_output_contents.append(tensors.packed(datatype, values))
        else:
            typed = getattr(output.contents, f"{datatype.lower()}_contents")
            typed.extend(map(str.encode, values) if datatype == tensors.BYTES else values)
    for key, reason in tensors.error_parameters(results).items():
        message.parameters[key].string_param = reason
    return message
