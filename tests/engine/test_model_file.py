import subprocess
import sys

import numpy as np
import onnx
import pytest
from msgspec.structs import replace
from onnx import TensorProto, helper, numpy_helper

from inkdigit_engine.catalog import BUILT_IN, Catalog
from inkdigit_engine.classifier import Classifier
from inkdigit_engine.errors import ModelFileError, UnknownModelError
from inkdigit_engine.model_file import (
    Calibration,
    Input,
    ModelSpec,
    parse_graph,
    read_spec,
    write_spec,
)
from tests.drawing import draw_digit

SPEC = ModelSpec(("low", "၇", "high"), Input(layout="flat"))


def tiny_model(spec=SPEC):
    """A model that always answers with its second label."""
    weights = numpy_helper.from_array(np.tile(np.float32([0, 1, 0]), (784, 1)), "weights")
    graph = helper.make_graph(
        [helper.make_node("MatMul", ["tiles", "weights"], ["scores"])],
        "tiny",
        [helper.make_tensor_value_info("tiles", TensorProto.FLOAT, ["batch", 784])],
        [helper.make_tensor_value_info("scores", TensorProto.FLOAT, ["batch", 3])],
        [weights],
    )
    model = helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 18)])
    write_spec(model, spec)
    return model


def test_a_label_in_any_script_has_its_numeric_value():
    (result,) = Classifier(tiny_model().SerializeToString(), "tiny").classify([draw_digit(1)])
    assert (result.label, result.value) == ("၇", 7)


@pytest.mark.parametrize(
    ("calibration", "status"), [(None, "unsure"), (Calibration(sure=0.9), "sure")]
)
def test_only_a_calibrated_model_is_ever_sure(calibration, status):
    content = tiny_model(replace(SPEC, calibration=calibration)).SerializeToString()
    (result,) = Classifier(content, "tiny").classify([draw_digit(8)])
    assert (result.confidence, result.status) == (1, status)


def test_a_file_cut_anywhere_is_refused():
    content = tiny_model().SerializeToString()
    for length in [*range(0, len(content), 97), *range(len(content) - 500, len(content))]:
        with pytest.raises(ModelFileError):
            Classifier(content[:length], "cut")


@pytest.mark.parametrize("place", ["initializer", "attribute"])
def test_a_file_that_names_external_data_is_refused(place):
    model = tiny_model()
    tensor = model.graph.initializer[0]
    onnx.external_data_helper.set_external_data(tensor, "weights.bin")
    if place == "attribute":
        model.graph.node.insert(0, helper.make_node("Constant", [], ["weights"], value=tensor))
        del model.graph.initializer[:]
    with pytest.raises(ModelFileError, match="other files"):
        Classifier(model.SerializeToString(), "outside")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": 2}, "Upgrade inkdigit"),
        ({"input": Input(version=99)}, "version 99"),
        ({"labels": ("a", "b")}, r"need \(2, 2\)"),
        ({"input": Input(width=32, layout="flat")}, "fails on input"),
    ],
)
def test_a_model_that_does_not_fit_says_how(change, cause):
    with pytest.raises(ModelFileError, match=cause):
        Classifier(tiny_model(replace(SPEC, **change)).SerializeToString(), "misfit")


def test_a_broken_file_in_a_folder_costs_the_others_nothing(tmp_path):
    (tmp_path / "broken.onnx").write_bytes(b"half a model")
    onnx.save(tiny_model(), tmp_path / "tiny.onnx")
    names = {info.name for info in Catalog(tmp_path).describe()}
    assert {"latin", "tiny"} <= names
    assert "broken" not in names


def test_a_name_is_never_a_path(tmp_path):
    onnx.save(tiny_model(), tmp_path / "tiny.onnx")
    with pytest.raises(UnknownModelError, match="latin"):
        Catalog().get(str(tmp_path / "tiny.onnx"))


@pytest.mark.parametrize("path", sorted(BUILT_IN.glob("*.onnx")), ids=lambda path: path.stem)
def test_a_built_in_model_is_calibrated_credited_and_names_no_source_file(path):
    spec = read_spec(parse_graph(path.read_bytes()))
    assert spec.calibration is not None
    assert spec.licence
    assert all(source.credit and source.licence for source in spec.sources)
    assert b'.py"' not in path.read_bytes()


def test_the_built_in_models_stay_under_20_megabytes():
    assert sum(path.stat().st_size for path in BUILT_IN.glob("*.onnx")) < 20e6


def test_classifying_spares_the_onnx_package_which_can_still_be_imported_later():
    script = (
        "import sys; from inkdigit_engine.catalog import Catalog;"
        "from inkdigit_engine.model_file import parse_graph;"
        "graph = parse_graph(Catalog().get().content); print('onnx' in sys.modules);"
        "import onnx; print(isinstance(graph, onnx.ModelProto))"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).split() == [b"False", b"True"]
