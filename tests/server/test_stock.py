"""The model folder's changes, taken in a poll at a time."""

import os
import shutil
from contextlib import closing

import numpy as np
import onnx
import onnx.parser
import pytest

from inkdigit_engine.model_file import Input, ModelSpec, write_spec
from inkdigit_engine.model_names import BUILT_IN
from inkdigit_engine.work.runners import Worker
from inkdigit_server.models.stock import Stock
from tests.serving import linux_only, relabelled_model


@pytest.fixture(scope="module")
def worker():
    with closing(Worker()) as worker:
        yield worker


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "models").mkdir()
    relabelled_model(tmp_path / "models/mine.onnx", "abcdefghij")
    return tmp_path / "models"


@pytest.fixture
def stock(folder, worker):
    return Stock(folder, "latin", worker)


@pytest.fixture
def settled(stock, worker):
    """Polls until a change has been taken in, and gives each model's labels."""

    def settle(stock=stock, worker=worker):
        for _ in range(2):
            stock.update(lambda: worker)
        return {name: "".join(file.info.labels) for name, file in stock.files.items()}

    return settle


def graph(body):
    """A model of 16 labels for 4x4 tiles."""
    model = onnx.parser.parse_model(
        '<ir_version: 9, opset_import: ["" : 18]>'
        f"g (float[N, 16] x) => (float[N, 16] y) {{ {body} }}"
    )
    write_spec(model, ModelSpec(tuple("0123456789abcdef"), Input("ink", 1, 4, 4, layout="flat")))
    return model


def test_a_model_is_added_replaced_and_removed(folder, settled):
    relabelled_model(folder / "new.onnx", "klmnopqrst")
    assert settled()["new"] == "klmnopqrst"
    relabelled_model(folder / "new.onnx", "KLMNOPQRST")
    assert settled()["new"] == "KLMNOPQRST"
    (folder / "new.onnx").unlink()
    assert "new" not in settled()


def test_a_replacement_of_the_same_size_and_date_is_noticed(folder, settled):
    old = (folder / "mine.onnx").stat()
    relabelled_model(folder / "next.part", "ABCDEFGHIJ")
    os.utime(folder / "next.part", ns=(old.st_atime_ns, old.st_mtime_ns))
    (folder / "next.part").replace(folder / "mine.onnx")
    assert settled()["mine"] == "ABCDEFGHIJ"


def test_removing_an_override_brings_back_the_built_in_model(folder, settled):
    relabelled_model(folder / "latin.onnx", "abcdefghij")
    assert settled()["latin"] == "abcdefghij"
    (folder / "latin.onnx").unlink()
    assert settled()["latin"] == "0123456789"


def test_the_default_model_outlives_its_file(folder, worker, settled):
    stock = Stock(folder, "mine", worker)
    (folder / "mine.onnx").unlink()
    assert settled(stock)["mine"] == "abcdefghij"


def test_a_model_is_not_dropped_between_its_removal_and_its_replacement(folder, stock, worker):
    (folder / "mine.onnx").unlink()
    stock.update(lambda: worker)
    relabelled_model(folder / "mine.onnx", "ABCDEFGHIJ")
    stock.update(lambda: worker)
    assert "mine" in stock.files


def test_a_folder_that_vanishes_keeps_its_models(folder, settled, caplog):
    folder.rename(folder.with_name("away"))
    assert settled()["mine"] == "abcdefghij"
    assert caplog.text.count("Keeping the models") == 1


@linux_only
def test_the_link_swap_of_a_kubernetes_volume_is_noticed(folder, settled):
    (folder / "linked.onnx").symlink_to("..data/linked.onnx")
    for labels in ("klmnopqrst", "KLMNOPQRST"):
        (folder / f"..{labels}").mkdir()
        relabelled_model(folder / f"..{labels}/linked.onnx", labels)
        (folder / "..next").symlink_to(f"..{labels}")
        (folder / "..next").replace(folder / "..data")
        assert settled()["linked"] == labels


@linux_only
def test_a_pipe_named_like_a_model_is_ignored(folder, settled):
    os.mkfifo(folder / "pipe.onnx")
    assert "pipe" not in settled()


@linux_only
def test_a_file_whose_name_is_not_unicode_is_refused(folder, settled, caplog):
    relabelled_model(folder / os.fsdecode(b"caf\xe9.onnx"), "klmnopqrst")
    assert "klmnopqrst" not in settled().values()
    assert "Rename it" in caplog.text


def test_a_slow_copy_leaves_the_old_model_serving_and_is_logged_once(folder, settled, caplog):
    content = relabelled_model(folder / "next.part", "ABCDEFGHIJ").read_bytes()
    for size in (1000, 50_000, len(content) - 1):
        (folder / "mine.onnx").write_bytes(content[:size])
        assert settled()["mine"] == "abcdefghij"
    assert caplog.text.count("mine.onnx") == 1
    (folder / "mine.onnx").write_bytes(content)
    assert settled()["mine"] == "ABCDEFGHIJ"


def test_each_different_broken_file_is_logged(folder, stock, settled):
    for content in (b"\xff one", b"\xff another"):
        (folder / "mine.onnx").write_bytes(content)
        settled()
    assert stock.refusals == 2


def test_a_sound_small_graph_is_taken(folder, settled):
    onnx.save(graph("y = Identity(x)"), folder / "mine.onnx")
    assert settled()["mine"] == "0123456789abcdef"


def test_a_model_whose_scores_are_not_numbers_is_refused(folder, settled, caplog):
    onnx.save(graph("zero = Sub(x, x) y = Div(zero, zero)"), folder / "mine.onnx")
    assert settled()["mine"] == "abcdefghij"
    assert "not numbers" in caplog.text


def test_a_model_that_names_another_file_is_refused(folder, settled, caplog):
    model = graph("y = Add(x, bias)")
    bias = onnx.numpy_helper.from_array(np.zeros(16, np.float32), "bias")
    onnx.external_data_helper.set_external_data(bias, "weights.bin")
    model.graph.initializer.append(bias)
    (folder / "mine.onnx").write_bytes(model.SerializeToString())
    assert settled()["mine"] == "abcdefghij"
    assert "other files" in caplog.text


def test_a_model_that_never_finishes_is_refused(folder, settled, caplog):
    endless = """
        many = Constant<value = int64 {9000000000000000000}>()
        yes = Constant<value = bool {1}>()
        y = Loop(many, yes, x) <body = b (int64 i, bool go, float[N, 16] a)
            => (bool on, float[N, 16] c) { on = Identity(go) c = Neg(a) }>
    """
    onnx.save(graph(endless), folder / "mine.onnx")
    with closing(Worker(seconds=0.5)) as impatient:
        assert settled(worker=impatient)["mine"] == "abcdefghij"
    assert "did not finish" in caplog.text


def test_a_line_model_under_a_plain_name_is_refused(folder, settled, caplog):
    shutil.copy(BUILT_IN / "latin-lines.onnx", folder / "mine.onnx")
    assert settled()["mine"] == "abcdefghij"
    assert "NAME-lines.onnx" in caplog.text


@pytest.mark.parametrize("path", sorted(BUILT_IN.glob("*.onnx")), ids=lambda path: path.stem)
def test_a_built_in_model_passes_the_trial_that_it_is_spared(worker, path):
    assert worker.inspect(path.stem, path.read_bytes()).fault == ""


@pytest.mark.parametrize("path", sorted(BUILT_IN.glob("*.onnx")), ids=lambda path: path.stem)
def test_a_built_in_model_has_no_int8_arithmetic_to_saturate_on_other_cpus(path):
    quantised = (b"QuantizeLinear", b"QLinear", b"MatMulInteger", b"ConvInteger")
    assert [name for name in quantised if name in path.read_bytes()] == []
