import csv
import shutil
from dataclasses import replace

import msgspec
import numpy as np
import pytest
from PIL import Image, ImageDraw

from inkdigit_engine.classifier import Classifier
from inkdigit_engine.errors import InkdigitError
from inkdigit_engine.model_file import Input, ModelSpec, Source
from inkdigit_engine.result import Status
from inkdigit_training import courses
from inkdigit_training.checkpoints import load_checkpoint, save_checkpoint
from inkdigit_training.datasets import open_dataset
from inkdigit_training.examples import Examples
from inkdigit_training.students import Student
from inkdigit_training.trainer import train
from tests.drawing import draw_digit
from tests.serving import running_server
from tests.training.labelled import label_folders, run, save, written

NAMES = {2: "zwei", 3: "+", 7: "ဂ"}
OWN_NETWORK = """
from torch import nn
from inkdigit_training.fitting import Schedule

class Net(nn.Sequential):
    SCHEDULE = Schedule(2, optimiser="adam")

    def __init__(self, classes):
        super().__init__(nn.Flatten(), nn.Linear(784, classes))
"""


def labels_read(path, digits):
    results = Classifier.from_file(path).classify([written(digit, 5) for digit in digits])
    return [result.label for result in results]


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("private-folder")
    for digit, name in NAMES.items():
        for hand in range(5):
            save(written(digit, hand).convert("RGB"), folder / "photos" / name / f"{hand}.jpg")
    (folder / "photos" / "+" / "broken.jpg").write_bytes(b"no photo")
    result = run("train", folder / "photos", "-o", folder / "mine.onnx")
    assert result.exit_code == 0, result.output
    return folder / "mine.onnx", result.output


def test_photos_become_a_model_that_a_server_serves(trained, tmp_path):
    (tmp_path / "models").mkdir()
    shutil.copy(trained[0], tmp_path / "models")
    photos = [save(written(digit, 5), tmp_path / f"{digit}.jpg") for digit in NAMES]
    with running_server("--models", tmp_path / "models") as server:
        table = tmp_path / "results.csv"
        run("classify", *photos, "--server", server.address, "--model", "mine", "-o", table)
    rows = csv.DictReader(table.read_text("utf-8-sig").splitlines())
    assert [row["label"].lstrip("'") for row in rows] == list(NAMES.values())


def test_training_shows_its_epochs_and_skips_and_leaves_only_the_model_and_plot(trained):
    model, output = trained
    assert output.count("validation loss") == 4
    assert "broken.jpg" in output
    assert {path.name for path in model.parent.iterdir()} == {
        "photos",
        model.name,
        "mine.curves.png",
    }


def test_model_names_no_path_of_this_machine(trained):
    content = trained[0].read_bytes()
    assert b"private-folder" not in content
    assert b"site-packages" not in content


def test_own_model_doubts_scribbles(trained):
    scribbles = [Image.new("L", (96, 96), 255) for _ in range(20)]
    for seed, image in enumerate(scribbles):
        ImageDraw.Draw(image).line(np.random.default_rng(seed).integers(10, 86, 24).tolist(), 0, 3)
    results = Classifier.from_file(trained[0]).classify(scribbles)
    assert Status.SURE not in {result.status for result in results}


def test_existing_model_is_not_overwritten(trained):
    model, before = trained[0], trained[0].read_bytes()
    result = run("train", model.parent / "photos", "-o", model)
    assert "--overwrite" in result.output
    assert model.read_bytes() == before


def test_fine_tuning_adds_a_label_and_keeps_those_that_it_is_not_shown(trained, tmp_path):
    photos = label_folders(tmp_path / "photos", "4")
    run("train", photos, "--from", trained[0], "-o", tmp_path / "more.onnx")
    assert labels_read(tmp_path / "more.onnx", (2, 3, 7, 4)) == [*NAMES.values(), "4"]


def interrupt(epoch):
    raise KeyboardInterrupt


def test_checkpoint_of_fine_tuning_is_uncalibrated_and_credits_the_new_data(tmp_path, monkeypatch):
    monkeypatch.setattr(courses, "_MOST_TILES", 64)
    photos = replace(open_dataset(label_folders(tmp_path / "photos")), sources=(Source("mine"),))
    with pytest.raises(KeyboardInterrupt):
        train(photos, tmp_path / "tuned.onnx", base="latin", on_epoch=interrupt)
    (checkpoint,) = (tmp_path / "tuned.training").iterdir()
    spec = msgspec.json.decode(load_checkpoint(checkpoint)["spec"], type=ModelSpec)
    assert spec.calibration is None
    assert spec.sources[-1].name == "mine"


def test_checkpoint_that_cannot_be_written_is_explained(tmp_path):
    (tmp_path / "mine.training").write_text("in the way")
    with pytest.raises(InkdigitError, match="can't be written"):
        save_checkpoint(tmp_path / "mine.training" / "run.pt", {})


def test_large_tiles_are_repeated_only_as_far_as_memory_allows(monkeypatch):
    monkeypatch.setattr(courses, "_MOST_BYTES", 20 * 64 * 64)
    student = Student(None, ModelSpec(("a", "b"), Input("resize", width=64, height=64)))
    examples = Examples(np.zeros((2, 64, 64), np.uint8), np.arange(2))
    assert len(courses.course_on(student, examples, 1, None).examples) == 20


def test_interrupted_training_resumes_and_its_checkpoint_exports(tmp_path):
    photos, model = label_folders(tmp_path / "photos"), tmp_path / "base.onnx"
    with pytest.raises(KeyboardInterrupt):
        train(open_dataset(photos), model, network="bhdr", epochs=2, on_epoch=interrupt)
    (checkpoint,) = (tmp_path / "base.training").iterdir()
    run("export", checkpoint, "-o", tmp_path / "early.onnx")
    assert Classifier.from_file(tmp_path / "early.onnx").info.labels == ("2", "3", "7")

    output = run("train", photos, "-o", model, "--network", "bhdr", "--epochs", 2).output
    assert "Resuming" in output
    assert output.count("validation loss") == 1
    assert labels_read(model, "237") == list("237")


def test_own_network_trains_and_is_not_named_in_the_file(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "secret_net.py").write_text(OWN_NETWORK)
    photos, model = label_folders(tmp_path / "photos"), tmp_path / "own.onnx"
    run("train", photos, "-o", model, "--network", "secret_net:Net")
    assert Classifier.from_file(model).classify([draw_digit(3)])[0].label == "3"
    assert b"secret_net" not in model.read_bytes()
    again = run("train", photos, "-o", tmp_path / "next.onnx", "--from", model)
    assert "can't be fine-tuned" in again.output


@pytest.mark.parametrize(
    ("digits", "hands", "options", "cause"),
    [
        ("2", 5, [], "two labels or more"),
        ("23", 1, [], "at least 5 of each label"),
        ("23", 5, ["--network", "nope"], "no network named 'nope'"),
        ("23", 5, ["--network", "nope:Net"], "can't be imported"),
        ("23", 5, ["--network", "quick", "--from", "latin"], "keeps its network"),
        ("23", 5, ["--share", "0.5"], "only with --recipe"),
    ],
)
def test_wrong_call_is_explained(tmp_path, digits, hands, options, cause):
    photos = label_folders(tmp_path / "photos", digits, hands)
    result = run("train", photos, "-o", tmp_path / "model.onnx", *options)
    assert result.exit_code != 0
    assert cause in result.output


def test_recipe_names_the_sets_that_it_lacks(tmp_path):
    result = run("train", "--recipe", "latin", "--data", tmp_path, "-o", tmp_path / "latin.onnx")
    assert "pendigits" in result.output
