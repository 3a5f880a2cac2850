import tracemalloc

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from onnx.reference import ReferenceEvaluator
from PIL import Image
from torch import nn

from inkdigit_engine.classifier import Classifier
from inkdigit_engine.model_file import Input
from inkdigit_training.convert import export_module
from inkdigit_training.errors import ExportError, NetworkError
from inkdigit_training.foreign import original_scores
from inkdigit_training.networks import quick
from inkdigit_training.networks.cascade import Cascade
from tests.training.labelled import run, save

COLOURS = ("red", "lime", "blue")
STATED = "--labels", ",".join(COLOURS), "--preprocessing", "resize"
MEAN = "y = ReduceMean <axes = [2, 3], keepdims = 0> (x)"
GRAPHS = {
    "plain": f"(float[N,3,224,224] x) => (float[N,3] y) {{ {MEAN} }}",
    "batch written into a node": """(float[1,3,8,8] x) => (float[1,3] y) <int64[2] s = {1, 3}> {
        m = ReduceMean <axes = [2, 3]> (x)
        y = Reshape(m, s) }""",
    "batch of four": f"(float[4,3,8,8] x) => (float[4,3] y) {{ {MEAN} }}",
    "bytes, channels last": """(uint8[N,8,8,3] x) => (float[N,3] y) {
        f = Cast <to = 1> (x)
        y = ReduceMean <axes = [1, 2], keepdims = 0> (f) }""",
    "doubles, label first, probabilities": """
        (double[N,3,8,8] x) => (int64[N,1] best, double[N,3] y) {
        m = ReduceMean <axes = [2, 3], keepdims = 0> (x)
        best = ArgMax <axis = 1> (m)
        y = Softmax(m) }""",
}


def foreign(folder, graph, opset=13):
    header = f'<ir_version: 8, opset_import: ["" : {opset}]> colours '
    onnx.save(onnx.parser.parse_model(header + graph), folder / "foreign.onnx")
    return folder / "foreign.onnx"


def colours_read(path):
    images = [Image.new("RGB", (300, 200), colour) for colour in COLOURS]
    return tuple(result.label for result in Classifier.from_file(path).classify(images))


def in_both_runtimes(path, tensor):
    plain = onnxruntime.InferenceSession(path)
    feed = {plain.get_inputs()[0].name: tensor}
    return plain.run(None, feed)[0], ReferenceEvaluator(str(path)).run(None, feed)[0]


@pytest.mark.parametrize("opset", [9, 13])
@pytest.mark.parametrize("kind", GRAPHS)
def test_onnx_from_elsewhere_becomes_servable(tmp_path, kind, opset):
    model = tmp_path / "colours.onnx"
    result = run("export", foreign(tmp_path, GRAPHS[kind], opset), "-o", model, *STATED)
    assert "uncalibrated" in result.output
    assert colours_read(model) == COLOURS
    assert onnx.load(model).ir_version == 10


def test_looped_graph_gives_the_same_scores_in_both_runtimes(tmp_path):
    source = foreign(tmp_path, GRAPHS["batch written into a node"])
    run("export", source, "-o", tmp_path / "colours.onnx", *STATED)
    tensor = np.random.default_rng(0).random((5, 3, 8, 8), np.float32)
    for scores in in_both_runtimes(tmp_path / "colours.onnx", tensor):
        np.testing.assert_allclose(scores, tensor.mean(axis=(2, 3)), atol=1e-6)


def test_model_of_ours_is_calibrated_by_exporting_it_again(tmp_path):
    first, second = tmp_path / "first.onnx", tmp_path / "second.onnx"
    run("export", foreign(tmp_path, GRAPHS["plain"]), "-o", first, *STATED)
    for colour in COLOURS:
        save(Image.new("RGB", (20, 20), colour), tmp_path / "data" / colour / "one.png")
    result = run("export", first, "-o", second, "--calibrate", tmp_path / "data")
    assert "reads 100.0%" in result.output
    assert [Classifier.from_file(path).info.calibrated for path in (first, second)] == [False, True]


def test_calibration_leaves_out_the_training_split(tmp_path):
    for colour in COLOURS:
        save(Image.new("RGB", (20, 20), colour), tmp_path / "data/train" / colour / "one.png")
        save(Image.new("RGB", (20, 20), "red"), tmp_path / "data/test" / colour / "one.png")
    source, model = foreign(tmp_path, GRAPHS["plain"]), tmp_path / "out.onnx"
    result = run("export", source, "-o", model, *STATED, "--calibrate", tmp_path / "data")
    assert "reads 33.3%" in result.output


def test_scoring_large_tiles_holds_few_of_them_as_floats(tmp_path):
    model = onnx.load(foreign(tmp_path, GRAPHS["plain"]))
    tiles = np.zeros((100, 224, 224, 3), np.uint8)
    tracemalloc.start()
    original_scores(model, tiles, Input("resize", width=224, height=224, channels=3))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < tiles.nbytes


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (STATED[:2], "--preprocessing ink"),
        (STATED[2:], "Pass --labels"),
        ((*STATED, "--size", "28"), "shape (any, 3, 224, 224)"),
        ((*STATED, "--labels", "a,b"), "2 labels need"),
        ((*STATED, "--labels", "a,b,a"), "'a' is given 2 times"),
        ((*STATED, "--mean", "0.5,0.5"), "one for each"),
        ((*STATED, "--spread", "0"), "spread"),
        ((*STATED, "--scores", "probabilities"), "Pass --scores logits"),
    ],
)
def test_misfit_is_explained_and_nothing_is_written(tmp_path, options, cause):
    source = foreign(tmp_path, GRAPHS["plain"])
    assert cause in run("export", source, "-o", tmp_path / "out.onnx", *options).output
    assert list(tmp_path.iterdir()) == [source]


def test_rgb_module_exports_and_is_left_as_it_was(tmp_path):
    module = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Dropout())
    wanted = Input("resize", width=224, height=224, channels=3, mean=(0.5,), spread=(0.2,))
    export_module(module, tmp_path / "colours.onnx", COLOURS, wanted)
    assert colours_read(tmp_path / "colours.onnx") == COLOURS
    assert module.training


def test_state_dict_exports_with_its_network_named(tmp_path):
    torch.save({"state_dict": quick.build(2).state_dict()}, tmp_path / "weights.pt")
    command = "export", tmp_path / "weights.pt", "-o", tmp_path / "out.onnx", "--network", "quick"
    assert "size mismatch" in run(*command, "--labels", "a,b,c").output
    run(*command, "--labels", "a,b")
    assert Classifier.from_file(tmp_path / "out.onnx").spec.network.name == "quick"


def test_state_dict_of_a_wrapped_module_exports(tmp_path):
    torch.save(nn.DataParallel(quick.build(2)).state_dict(), tmp_path / "weights.pt")
    model = tmp_path / "out.onnx"
    run("export", tmp_path / "weights.pt", "-o", model, "--network", "quick", "--labels", "a,b")
    assert Classifier.from_file(model).info.labels == ("a", "b")


def test_module_that_wants_another_input_is_explained(tmp_path):
    with pytest.raises(NetworkError, match=r"shape \(2, 1, 28, 28\)"):
        export_module(nn.Conv2d(3, 3, 28), tmp_path / "out.onnx", COLOURS)


def test_module_that_mixes_its_batch_is_refused(tmp_path):
    module = nn.Sequential(nn.Flatten(), nn.Linear(784, 3), nn.LogSoftmax(dim=0))
    with pytest.raises(ExportError, match="mix the images"):
        export_module(module, tmp_path / "out.onnx", COLOURS)


def test_cascade_agrees_everywhere_with_none_some_and_all_rows_doubtful(tmp_path):
    torch.manual_seed(0)
    cascade = Cascade(3, width=4).eval()
    export_module(cascade, tmp_path / "cascade.onnx", COLOURS)
    # Untrained, its logits grow with its input: bright tiles lead by far, and faint ones don't.
    for scales, doubtful in (([1e6, 1e6], 0), ([1e6, 1], 1), ([1, 1], 2)):
        tiles = torch.rand(2, 1, 28, 28) * torch.tensor(scales).view(2, 1, 1, 1)
        with torch.no_grad():
            expected = cascade(tiles)
            assert (expected != cascade.quick(tiles)).any(1).sum() == doubtful
        for scores in in_both_runtimes(tmp_path / "cascade.onnx", tiles.numpy()):
            np.testing.assert_allclose(scores, expected, rtol=1e-3, atol=1e-5)
