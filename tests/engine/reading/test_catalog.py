import shutil

import pytest

from inkdigit_engine.catalog import BUILT_IN, Catalog
from inkdigit_engine.errors import ModelFileError


def test_line_model_is_paired_by_name(tmp_path):
    for name in ("mine", "alone"):
        shutil.copy(BUILT_IN / "latin.onnx", tmp_path / f"{name}.onnx")
    shutil.copy(BUILT_IN / "latin-lines.onnx", tmp_path / "mine-lines.onnx")
    catalog = Catalog(tmp_path)
    mine, alone = catalog.reader("mine"), catalog.reader("alone")
    assert (mine.lines.info.name, alone.lines) == ("mine-lines", None)
    assert mine.info.version != alone.info.version
    assert Catalog().open(tmp_path / "mine.onnx", lines=True).info == mine.info


def test_classifying_with_a_line_model_says_what_to_do():
    with pytest.raises(ModelFileError, match="`inkdigit read` uses it with the model 'latin'"):
        Catalog().get("latin-lines")


def test_listing_leaves_out_line_models_without_complaint(caplog):
    names = [info.name for info in Catalog().describe()]
    assert "latin" in names
    assert "latin-lines" not in names
    assert not caplog.records
