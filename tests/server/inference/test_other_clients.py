"""The forms that KServe's and MLServer's clients send, and that `tritonclient` does not."""

import base64
import json
import struct

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tritonclient.grpc import service_pb2, service_pb2_grpc

from inkdigit_proto.inference import inference_pb2
from inkdigit_server.errors import InvalidRequestError
from inkdigit_server.inference.tensors import unpacked
from tests.server.calls import DIGITS, fails_with
from tests.server.http.talking import ask

INFER = "/v2/models/latin/infer"
THREE, FOUR = (base64.b64encode(image).decode() for image in DIGITS[3:5])


def body(data, shape, **fields):
    tensor = {"name": "image", "datatype": "BYTES", "shape": shape, "data": data, **fields}
    return json.dumps({"inputs": [tensor]})


@pytest.mark.parametrize(
    ("data", "shape"),
    [
        ([THREE, FOUR], [2]),
        ([THREE, FOUR], [2, 1]),
        ([[THREE], [FOUR]], [2, 1]),
        ([{"b64": THREE}, f"data:image/png;base64,{FOUR}"], [2]),
        ([base64.encodebytes(image).decode() for image in DIGITS[3:5]], [2]),
        ([base64.urlsafe_b64encode(image).decode().rstrip("=") for image in DIGITS[3:5]], [2]),
    ],
)
def test_base64_in_json_is_answered_in_json(server, data, shape):
    outputs = ask(server, INFER, body(data, shape)).json["outputs"]
    assert outputs[:2] == [
        {"name": "label", "datatype": "BYTES", "shape": shape, "data": ["3", "4"]},
        {"name": "value", "datatype": "INT64", "shape": shape, "data": [3, 4]},
    ]


def test_element_that_is_not_base64_fails_alone(server):
    outputs = ask(server, INFER, body(["၇", "a", THREE], [3])).json["outputs"]
    assert outputs[3]["data"] == ["error", "error", "sure"]


def test_null_stands_for_a_field_left_out(server):
    request = json.loads(body([THREE], [1], parameters=None))
    request |= {"id": None, "parameters": None, "outputs": None}
    assert ask(server, INFER, json.dumps(request)).json["outputs"][1]["data"] == [3]


@pytest.mark.parametrize(
    ("sent", "headers", "status", "words"),
    [
        (body([THREE], [2]), {}, 400, "says 2 images"),
        (body([THREE], [-1]), {}, 400, "[N] or [N, 1]"),
        (body([0.5], [1], datatype="FP32"), {}, 400, "base64"),
        (body([THREE], [1], parameters={"binary_data_size": 9}), {}, 400, "binary_data_size"),
        (body([THREE], [1]), {"Inference-Header-Content-Length": "999999"}, 400, "Content-Length"),
        (body([""] * 40_000, [1]), {}, 413, "too many values"),
        ('{"parameters": {"a": ' + "[" * 20_000, {}, 400, "not an inference request"),
        (DIGITS[3], {}, 400, "not an inference request"),
    ],
    ids=range(8),
)
def test_wrong_json_is_told_why(server, sent, headers, status, words):
    reply = ask(server, INFER, sent, headers)
    assert reply.status == status
    assert words in reply.json["error"]


def typed_request(images, count):
    tensor = {"name": "image", "datatype": "BYTES", "shape": [count]}
    inputs = [tensor | {"contents": {"bytes_contents": images}}]
    return service_pb2.ModelInferRequest(model_name="latin", inputs=inputs)


def test_typed_contents_are_answered_with_typed_contents(channel):
    stub = service_pb2_grpc.GRPCInferenceServiceStub(channel)
    label, value, confidence, _ = stub.ModelInfer(typed_request(DIGITS[3:5], 2)).outputs
    assert label.contents.bytes_contents == [b"3", b"4"]
    assert value.contents.int64_contents == [3, 4]
    assert min(confidence.contents.fp32_contents) > 0.9
    with fails_with("INVALID_ARGUMENT", "says 3 images"):
        stub.ModelInfer(typed_request(DIGITS[3:5], 3))


@settings(derandomize=True, max_examples=50)
@given(st.lists(st.binary(), min_size=1), st.data())
def test_raw_tensor_is_split_exactly_or_refused(elements, data):
    raw, count = b"".join(struct.pack("<I", len(e)) + e for e in elements), len(elements)
    assert unpacked(b"json" + raw, count, 4) == elements
    cut = raw[: data.draw(st.integers(0, len(raw) - 1))]
    for wrong in [(cut, count), (raw + b"x", count), (raw, count - 1), (raw, count + 1)]:
        with pytest.raises(InvalidRequestError):
            unpacked(*wrong)


def test_our_messages_live_beside_those_of_tritonclient():
    sent = typed_request([b"png"], 1).SerializeToString()
    (tensor,) = inference_pb2.ModelInferRequest.FromString(sent).inputs
    assert (tensor.name, tensor.contents.bytes_contents) == ("image", [b"png"])
