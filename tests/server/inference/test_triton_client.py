"""The real `tritonclient`, over both of its transports."""

import queue
from contextlib import closing

import numpy as np
import pytest
import tritonclient.grpc
import tritonclient.http
from PIL import Image
from tritonclient.utils import InferenceServerException

from tests.drawing import draw_digit, encode
from tests.server.calls import DIGITS
from tests.serving import PATIENCE

BLANK = encode(Image.new("L", (64, 64), 255))


class Triton:
    def __init__(self, module, address):
        self.module, self.client = module, module.InferenceServerClient(address)
        self.as_json = {"as_json": True} if module is tritonclient.grpc else {}

    def inputs(self, images, shape=(-1,), name="image"):
        array = np.array(images, dtype=object).reshape(shape)
        tensor = self.module.InferInput(name, list(array.shape), "BYTES")
        tensor.set_data_from_numpy(array)
        return [tensor]

    def infer(self, images, model="latin", **options):
        return self.client.infer(model, self.inputs(images), **options)


@pytest.fixture
def over_grpc(server):
    with closing((triton := Triton(tritonclient.grpc, server.address)).client):
        yield triton


@pytest.fixture
def over_http(server):
    with closing((triton := Triton(tritonclient.http, server.url.partition("//")[2])).client):
        yield triton


@pytest.fixture(params=["over_grpc", "over_http"])
def triton(request):
    return request.getfixturevalue(request.param)


def test_server_is_live_and_ready_and_names_itself(triton):
    assert triton.client.is_server_live()
    assert triton.client.is_server_ready()
    assert triton.client.get_server_metadata(**triton.as_json)["name"] == "inkdigit"


def test_only_a_model_and_version_that_are_served_are_ready(triton):
    (version,) = triton.client.get_model_metadata("latin", **triton.as_json)["versions"]
    asked = [("latin", ""), ("latin", version), ("latin", "1"), ("latin", "2"), ("half", "")]
    ready = [triton.client.is_model_ready(*model) for model in asked]
    assert ready == [True, True, True, False, False]


def test_metadata_names_the_tensors(triton):
    metadata = triton.client.get_model_metadata("letters", **triton.as_json)
    assert [(t["name"], t["datatype"]) for t in metadata["inputs"] + metadata["outputs"]] == [
        ("image", "BYTES"),
        ("label", "BYTES"),
        ("value", "INT64"),
        ("confidence", "FP32"),
        ("status", "BYTES"),
    ]


def test_configuration_gives_the_batch_size_and_types(triton):
    config = triton.client.get_model_config("latin", **triton.as_json)
    config = config.get("config", config)
    assert config["max_batch_size"] == 10_000
    tensors = config["input"] + config["output"]
    assert [(t["data_type"][5:], int(t["dims"][0])) for t in tensors] == [
        (kind, 1) for kind in ("STRING", "STRING", "INT64", "FP32", "STRING")
    ]


def test_repository_index_lists_the_models(triton):
    index = triton.client.get_model_repository_index(**triton.as_json)
    states = {m["name"]: m["state"] for m in (index["models"] if triton.as_json else index)}
    assert (states["latin"], states["letters"]) == ("READY", "READY")


@pytest.mark.parametrize("shape", [(10,), (10, 1)])
def test_outputs_have_the_shape_of_the_input(triton, shape):
    result = triton.client.infer("latin", triton.inputs(DIGITS, shape))
    assert np.array_equal(result.as_numpy("value"), np.arange(10).reshape(shape))
    assert result.as_numpy("label").ravel().tolist() == [b"%d" % digit for digit in range(10)]
    assert set(result.as_numpy("status").ravel()) == {b"sure"}
    assert (result.as_numpy("confidence") > 0.9).all()


def test_bad_image_costs_the_others_nothing_and_never_reads_as_zero(triton):
    result = triton.infer([DIGITS[0], DIGITS[1][:60], BLANK])
    assert result.as_numpy("status").tolist() == [b"sure", b"error", b"blank"]
    assert result.as_numpy("value").tolist() == [0, -1, -1]
    assert result.as_numpy("label").tolist() == [b"0", b"", b""]
    parameters = result.get_response(**triton.as_json)["parameters"]
    assert list(parameters) == ["error.1"]
    assert "unreadable: " in str(parameters["error.1"])


def test_response_has_the_id_the_version_and_only_the_requested_outputs(triton):
    (version,) = triton.client.get_model_metadata("letters", **triton.as_json)["versions"]
    outputs = [triton.module.InferRequestedOutput(name) for name in ("status", "label")]
    result = triton.infer(
        DIGITS[:1], "letters", model_version=version, outputs=outputs, request_id="r1"
    )
    response = result.get_response(**triton.as_json)
    assert [response[key] for key in ("id", "model_name", "model_version")] == [
        "r1",
        "letters",
        version,
    ]
    assert [output["name"] for output in response["outputs"]] == ["status", "label"]
    assert result.as_numpy("label").tolist() == [b"a"]


def test_no_images_give_empty_outputs(triton):
    assert triton.infer([]).as_numpy("value").shape == (0,)


def test_photo_over_four_mebibytes_is_read(triton):
    photo = encode(draw_digit(5, 2200), "BMP")
    assert triton.infer([photo]).as_numpy("value").tolist() == [5]


@pytest.mark.parametrize(
    ("call", "statuses", "words"),
    [
        (lambda t: t.infer(DIGITS, "nope"), "NOT_FOUND 404", "letters"),
        (lambda t: t.infer(DIGITS, model_version="2"), "FAILED_PRECONDITION 409", "version"),
        (lambda t: t.infer([b""] * 10_001), "RESOURCE_EXHAUSTED 413", "10,000"),
        (
            lambda t: t.client.infer("latin", t.inputs(DIGITS, (5, 2))),
            "INVALID_ARGUMENT 400",
            "shape",
        ),
        (
            lambda t: t.client.infer("latin", t.inputs(DIGITS, name="x")),
            "INVALID_ARGUMENT 400",
            "'image'",
        ),
        (
            lambda t: t.infer(DIGITS, outputs=[t.module.InferRequestedOutput("logits")]),
            "INVALID_ARGUMENT 400",
            "label, value",
        ),
        (
            lambda t: t.infer(
                DIGITS, outputs=[t.module.InferRequestedOutput("label", class_count=3)]
            ),
            "INVALID_ARGUMENT 400",
            "classification",
        ),
    ],
)
def test_wrong_request_is_told_why(triton, call, statuses, words):
    with pytest.raises(InferenceServerException, match=words) as caught:
        call(triton)
    assert caught.value.status().removeprefix("StatusCode.") in statuses.split()


@pytest.mark.parametrize("algorithm", ["gzip", "deflate"])
def test_compressed_request_is_read(over_http, over_grpc, algorithm):
    results = [
        over_http.infer(DIGITS, request_compression_algorithm=algorithm),
        over_grpc.infer(DIGITS, compression_algorithm=algorithm),
    ]
    assert [result.as_numpy("value").tolist() for result in results] == [list(range(10))] * 2


def test_outputs_may_be_json_and_binary_at_once(over_http):
    output = tritonclient.http.InferRequestedOutput
    result = over_http.infer(DIGITS[3:5], outputs=[output("label", False), output("value", True)])
    assert result.get_output("label")["data"] == ["3", "4"]
    assert result.as_numpy("value").tolist() == [3, 4]


def test_stream_answers_in_order_and_outlives_a_wrong_request(over_grpc):
    replies = queue.Queue()
    over_grpc.client.start_stream(lambda result, error: replies.put(error or result))
    for model, digit in [("latin", 3), ("nope", 4), ("latin", 5)]:
        over_grpc.client.async_stream_infer(model, over_grpc.inputs([DIGITS[digit]]))
    three, error, five = (replies.get(timeout=PATIENCE) for _ in range(3))
    over_grpc.client.stop_stream()
    assert [three.as_numpy("value")[0], five.as_numpy("value")[0]] == [3, 5]
    assert "no model named 'nope'" in str(error)
