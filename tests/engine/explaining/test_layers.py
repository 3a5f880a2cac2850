import io

import msgspec
import numpy as np
import onnx
import pytest
from PIL import Image

from inkdigit_engine.classifier import Classifier
from inkdigit_engine.explaining import explain, graph
from inkdigit_engine.model_file import Calibration, Input, ModelSpec, Output, write_spec
from inkdigit_engine.result import Status
from tests.drawing import draw_digit

MEAN = "mean = GlobalAveragePool({})\nflat = Flatten(mean)\nscores = MatMul(flat, last)"
DENSE = "flat = Flatten(tiles)\nscores = Gemm(flat, last, bias)"


def model(body, weights, shape="1, 28, 28", **spec):
    """`weights` are arrays, or the shapes of random ones."""
    parsed = onnx.parser.parse_model(
        f'<ir_version: 8, opset_import: ["" : 17]> '
        f"test (float[N, {shape}] tiles) => (float[N, M] scores) {{ {body} }}"
    )
    rng = np.random.default_rng(0)
    for name, value in weights.items():
        array = rng.normal(0, 0.1, value) if isinstance(value, tuple) else value
        parsed.graph.initializer.append(onnx.numpy_helper.from_array(np.float32(array), name))
    write_spec(parsed, ModelSpec(("a", "b"), **spec))
    return Classifier(parsed.SerializeToString(), "test")


def constant(scores, **spec):
    return model(DENSE, {"last": np.zeros((784, len(scores))), "bias": scores}, **spec)


def brightness(layer):
    return np.asarray(Image.open(io.BytesIO(layer.png)).convert("L"))


def test_a_layer_is_drawn_after_its_activation():
    body = "sums = Conv(tiles, kernel)\nmaps = Relu(sums)\n" + MEAN.format("maps")
    classifier = model(body, {"kernel": np.reshape([1, -1], (2, 1, 1, 1)), "last": (2, 2)})
    first, *rest = explain(draw_digit(1), classifier).layers
    assert (first.operations, first.shape) == (("Conv", "Relu"), (1, 2, 28, 28))
    assert [layer.operations for layer in rest] == [("GlobalAveragePool",), ("MatMul",)]
    assert "1 is all zero" in first.note
    copied, negated = np.array_split(brightness(first)[2:-2, 2:-2], 2, axis=1)
    assert copied.max() > 200
    assert negated[:, 2:].max() == 0


@pytest.mark.parametrize("doubt", [0, 1])
def test_a_cascades_second_network_is_drawn_only_when_it_ran(doubt):
    body = """
        flat = Flatten(tiles)
        first = MatMul(flat, quick)
        doubts = Gemm(flat, nothing, doubt)
        one_each = ReduceMax<axes = [1], keepdims = 0>(doubts)
        found = NonZero(one_each)
        rows = Transpose(found)
        doubtful = GatherND(flat, rows)
        second = MatMul(doubtful, deep)
        scores = ScatterND(first, rows, second)"""
    weights = {"quick": (784, 2), "deep": (784, 2), "nothing": np.zeros((784, 1)), "doubt": [doubt]}
    first, *_, second, merged = explain(draw_digit(1), model(body, weights)).layers
    assert (second.shape, bool(second.png)) == ((doubt, 2), bool(doubt))
    assert merged.png == (second.png or first.png)


def test_a_dense_layer_says_which_label_it_favours():
    (layer,) = explain(draw_digit(1), constant([-1, 3])).layers
    assert layer.note == "2 values. Read as scores, they favour b. From -1 to 3."


def test_channels_are_found_when_they_come_last():
    body = "maps = MatMul(tiles, mix)\nflat = Flatten(maps)\nscores = MatMul(flat, last)"
    classifier = model(
        body, {"mix": (1, 5), "last": (784 * 5, 2)}, "28, 28, 1", input=Input(layout="nhwc")
    )
    assert explain(draw_digit(1), classifier).layers[0].note.startswith("5 maps of 28 × 28.")


def test_a_convolution_has_its_channels_first_whatever_its_proportions():
    body = "maps = Conv<strides = [2, 1]>(tiles, kernel)\n" + MEAN.format("maps")
    classifier = model(body, {"kernel": (14, 1, 1, 1), "last": (14, 2)})
    assert explain(draw_digit(1), classifier).layers[0].note.startswith("14 maps of 28 × 14.")


def test_a_wide_colour_model_on_noise_fits_in_one_grpc_message():
    body = "m0 = Conv<strides = [4, 4]>(tiles, kernel)\n"
    body += "".join(f"m{n + 1} = Conv<group = 300>(m{n}, same)\n" for n in range(17))
    weights = {"kernel": (300, 3, 4, 4), "same": np.ones((300, 1, 1, 1)), "last": (300, 2)}
    wanted = Input("resize", 1, 224, 224, 3, mean=(0.5,))
    classifier = model(body + MEAN.format("m17"), weights, "3, 224, 224", input=wanted)
    noise = np.random.default_rng(0).integers(0, 256, (384, 384, 3), np.uint8)
    explanation = explain(noise, classifier)
    assert len(explanation.layers) == 20
    assert explanation.layers[0].note.startswith("The 64 most varied of 300 maps of 56 × 56.")
    assert len(msgspec.msgpack.encode(explanation)) < 4 * 2**20


def test_a_very_deep_network_is_thinned_but_keeps_its_ends():
    body = "m0 = Flatten(tiles)\nm1 = Gemm(m0, first)\n"
    body += "".join(f"m{n + 1} = MatMul(m{n}, same)\n" for n in range(1, 299))
    classifier = model(body + "scores = Softmax(m299)", {"first": (784, 2), "same": np.eye(2)})
    explanation = explain(draw_digit(1), classifier)
    assert (len(explanation.layers), explanation.layers_left_out) == (256, 44)
    assert explanation.layers[0].operations + explanation.layers[-1].operations == (
        "Gemm",
        "Softmax",
    )


def test_a_graph_run_in_parts_gives_the_same_pictures(latin, monkeypatch):
    whole = explain(draw_digit(7), latin).layers
    monkeypatch.setattr(graph, "_VALUES_A_RUN", 4000)
    assert explain(draw_digit(7), latin).layers == whole


def test_a_layer_that_overflows_is_named():
    explanation = explain(draw_digit(1), constant([np.nan, 1]))
    assert "not numbers" in explanation.reason
    assert "not numbers" in explanation.layers[0].note


@pytest.mark.parametrize(
    ("probabilities", "status", "figures"),
    [
        ([0.96, 0.03, 0.01], Status.SURE, ["a scored 96.00%", "reaches the 95.00%"]),
        ([0.3, 0.6, 0.1], Status.UNSURE, ["b scored 60.00%", "of the 95.00%", "a scored 30.00%"]),
        ([0.1, 0.05, 0.85], Status.REJECTED, ["scored 85.00%", "from 80.00%", "label was a"]),
    ],
)
def test_the_reason_gives_the_score_and_the_threshold(probabilities, status, figures):
    classifier = constant(
        2 * np.log(probabilities),
        output=Output(rejects=True),
        calibration=Calibration(temperature=2, sure=0.95, reject=0.8),
    )
    explanation = explain(draw_digit(1), classifier)
    assert explanation.result.status is status
    assert [figure for figure in figures if figure not in explanation.reason] == []
