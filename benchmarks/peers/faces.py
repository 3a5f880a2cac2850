"""The ways to call a server: how images become a request, and a reply becomes digits."""

import json
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec

from benchmarks.peers.hosted.readers import NO_DIGIT
from benchmarks.peers.wires import GrpcStream, GrpcUnary, Http1, Http2, Request, Wire
from inkdigit_engine.model_names import DEFAULT_MODEL
from inkdigit_proto.inference import inference_pb2 as inference
from inkdigit_proto.v1 import inkdigit_pb2 as pb

_OURS, _STANDARD = "/inkdigit.v1.Inkdigit", "/inference.GRPCInferenceService"


@dataclass(frozen=True)
class Face:
    name: str
    wire: type[Wire]
    path: str
    request: Callable[[Sequence[bytes]], Request]
    digits: Callable[[bytes], list[int]]

    @property
    def protocol(self) -> str:
        names: dict[type[Wire], str] = {GrpcUnary: "unary gRPC", GrpcStream: "a gRPC stream"}
        return names.get(self.wire, "HTTP")


def _grpc(message: Any) -> Request:
    content = message.SerializeToString()
    return Request(struct.pack(">BI", 0, len(content)) + content)


def _classify_request(images: Sequence[bytes]) -> Request:
    return _grpc(pb.ClassifyRequest(images=[pb.Image(content=image) for image in images]))


def _classify_digits(reply: bytes) -> list[int]:
    results = pb.ClassifyResponse.FromString(reply[5:]).results
    return [result.value if result.HasField("value") else NO_DIGIT for result in results]


def _raw_request(images: Sequence[bytes]) -> Request:
    (image,) = images
    return Request(image, {"Content-Type": "application/octet-stream"})


def _json_digits(reply: bytes) -> list[int]:
    return [NO_DIGIT if r["value"] is None else r["value"] for r in json.loads(reply)["results"]]


def _tensor(images: Sequence[bytes]) -> bytes:
    return b"".join(struct.pack("<I", len(image)) + image for image in images)


def _integers(tensor: bytes) -> list[int]:
    return [value for (value,) in struct.iter_unpack("<q", tensor)]


def _header(images: Sequence[bytes], **extra: object) -> dict[str, Any]:
    image = {"name": "image", "datatype": "BYTES", "shape": [len(images), 1]} | extra
    return {"inputs": [image], "outputs": [{"name": "value"}]}


def _infer_request(images: Sequence[bytes]) -> Request:
    return _grpc(
        inference.ModelInferRequest(
            model_name=DEFAULT_MODEL, raw_input_contents=[_tensor(images)], **_header(images)
        )
    )


def _infer_digits(reply: bytes) -> list[int]:
    return _integers(inference.ModelInferResponse.FromString(reply[5:]).raw_output_contents[0])


def _streamed_infer_digits(reply: bytes) -> list[int]:
    response = inference.ModelStreamInferResponse.FromString(reply[5:]).infer_response
    return _integers(b"".join(response.raw_output_contents))


def _rest_request(images: Sequence[bytes]) -> Request:
    """Use the binary extension, which is what `tritonclient` sends and Triton's fastest."""
    tensor = _tensor(images)
    header = _header(images, parameters={"binary_data_size": len(tensor)})
    text = json.dumps(header | {"parameters": {"binary_data_output": True}}).encode()
    return Request(text + tensor, {"Inference-Header-Content-Length": str(len(text))})


def _rest_digits(reply: bytes) -> list[int]:
    header, end = json.JSONDecoder().raw_decode(reply.decode("latin-1"))
    return list(header["outputs"][0].get("data") or _integers(reply[end:]))


def _msgpack_request(images: Sequence[bytes]) -> Request:
    return Request(msgspec.msgpack.encode(images))


_CLASSIFY = (_classify_request, _classify_digits)
_MSGPACK = (_msgpack_request, msgspec.msgpack.Decoder(list[int]).decode)

CLASSIFY = Face("Classify", GrpcUnary, f"{_OURS}/Classify", *_CLASSIFY)
CLASSIFY_STREAM = Face("ClassifyStream", GrpcStream, f"{_OURS}/ClassifyStream", *_CLASSIFY)
HTTP = Face("HTTP", Http1, "/v1/classify", _raw_request, _json_digits)
INFER = Face("ModelInfer", GrpcUnary, f"{_STANDARD}/ModelInfer", _infer_request, _infer_digits)
INFER_STREAM = Face(
    "ModelStreamInfer",
    GrpcStream,
    f"{_STANDARD}/ModelStreamInfer",
    _infer_request,
    _streamed_infer_digits,
)
INFER_REST = Face("REST", Http1, f"/v2/models/{DEFAULT_MODEL}/infer", _rest_request, _rest_digits)
MOSEC_HTTP1 = Face("HTTP/1.1", Http1, "/inference", *_MSGPACK)
MOSEC_HTTP2 = Face("HTTP/2", Http2, "/inference", *_MSGPACK)
