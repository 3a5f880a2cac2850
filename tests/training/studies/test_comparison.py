import csv
import json

import numpy as np
import onnx
import pytest
import torch
from click.testing import CliRunner
from PIL import Image
from torch import nn

from inkdigit.cli import main
from inkdigit_engine.classifier import Classifier
from inkdigit_engine.model_file import Input
from inkdigit_training.datasets import open_dataset
from inkdigit_training.networks import find_architecture
from inkdigit_training.studies.comparison import live_share
from inkdigit_training.studies.held_out import with_test_split
from tests.drawing import draw_digit
from tests.mnist_sample import mnist_sample, write_mnist_sample


def compare(*arguments):
    return CliRunner().invoke(main, ["compare", *map(str, arguments)], catch_exceptions=False)


def runs_in(folder):
    with (folder / "runs.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def digits(tmp_path_factory):
    return write_mnist_sample(tmp_path_factory.mktemp("digits"), training=600, test=200)


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    """Six readable digits, a blank, a damaged file, and a label that MNIST lacks."""
    folder = tmp_path_factory.mktemp("photos")
    for label, digit in (("0", 0), ("7", 7), ("x", 1)):
        (folder / label).mkdir()
        for pen in (0.06, 0.08, 0.1):
            draw_digit(digit, pen=pen).save(folder / label / f"{pen}.png")
    Image.new("L", (50, 50), 255).save(folder / "0" / "blank.png")
    (folder / "0" / "damaged.png").write_bytes(b"not a picture")
    return folder


@pytest.fixture(scope="module")
def compared(digits, photos, tmp_path_factory):
    folder = tmp_path_factory.mktemp("comparison")
    arguments = [digits, "perceptron-4@5", "--photos", photos, "--batch-size", 16, "-o", folder]
    result = compare(*arguments, "--optimiser", "adam", "--optimiser", "sgd@0.02", "--seeds", 2)
    assert result.exit_code == 0, result.output
    return folder, arguments, result.stdout, runs_in(folder)


def test_every_optimiser_and_seed_is_a_run_that_learns(compared):
    *_, runs = compared
    recipes = [(run["optimiser"], run["learning_rate"], run["seed"], run["epochs"]) for run in runs]
    assert recipes == [
        (*optimiser, seed, "5")
        for optimiser in (("adam", "0.001"), ("sgd", "0.02"))
        for seed in "01"
    ]
    assert all(float(run["test_accuracy"]) > 0.7 for run in runs)


def test_table_has_a_row_for_each_optimiser(compared):
    folder, _, printed, _ = compared
    rows = [[cell.strip() for cell in line.split("|")[1:5]] for line in printed.splitlines()[2:4]]
    parameters = f"{26 + 577 * 64 + 65 * 10:,}"
    assert rows == [["perceptron-4", name, "5", parameters] for name in ("adam 0.001", "sgd 0.02")]
    assert Image.open(folder / "curves.png").width > 400


def test_exported_model_is_a_plain_convolution_with_the_tabulated_accuracy(compared):
    folder, *_, (run, *_) = compared
    images, labels = (array[600:800] for array in mnist_sample())
    results = Classifier.from_file(folder / run["model"]).classify(list(images))
    assert np.mean([result.value for result in results] == labels) == float(run["test_accuracy"])
    assert onnx.load(folder / run["model"]).graph.node[0].op_type == "Conv"
    assert float(run["single_microseconds"]) > 0


def test_blank_and_damaged_photos_count_as_wrong(compared, photos):
    folder, *_, (run, *_) = compared
    paths = sorted(photos.glob("[07]/*"))
    results = Classifier.from_file(folder / run["model"]).classify([p.read_bytes() for p in paths])
    right = sum(
        result.label == path.parent.name for result, path in zip(results, paths, strict=True)
    )
    assert 0 < right <= 6
    assert float(run["photo_accuracy"]) == right / 8


def test_resume_keeps_a_run_only_under_the_same_conditions(compared):
    folder, arguments, _, (run, *_) = compared
    assert compare(*arguments, "--resume").exit_code == 0
    assert runs_in(folder)[0]["cpu_seconds"] == run["cpu_seconds"]

    record = (folder / run["model"]).with_suffix(".json")
    before = json.loads(record.read_text())["history"][0]["loss"]
    assert compare(*arguments, "--resume", "--batch-size", 300).exit_code == 0
    assert json.loads(record.read_text())["history"][0]["loss"] > before


def test_folder_with_no_test_split_has_a_fifth_held_out(tmp_path):
    images, labels = mnist_sample()
    for digit in (2, 5):
        (tmp_path / str(digit)).mkdir()
        for number, image in enumerate(images[labels == digit][:10]):
            Image.fromarray(image).save(tmp_path / str(digit) / f"{number}.png")
    dataset = with_test_split(open_dataset(tmp_path))
    assert (len(dataset.samples), len(dataset.test)) == (16, 4)


def test_run_that_diverges_is_reported_without_a_model(digits, tmp_path):
    result = compare(digits, "perceptron-1@2", "--optimiser", "sgd@1e30", "-o", tmp_path)
    assert result.exit_code == 0, result.output
    (run,) = runs_in(tmp_path)
    assert run["note"] in result.stdout
    assert (bool(run["note"]), run["model"]) == (True, "")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["perceptron-1", "perceptron-9"], "no network named 'perceptron-9'"),
        (["perceptron-1", "torch.nn:Identity"], "torch.nn:Identity: For 2 images"),
        (["perceptron-1", "torch.nn:Linear"], "torch.nn:Linear can't be built"),
        (["deep@0"], "above 0"),
        (["deep@1.5"], "above 0"),
        (["--optimiser", "sgd@nan"], "above 0"),
        (["--optimiser", "lion"], "the optimisers are adam, sgd"),
    ],
)
def test_mistake_is_refused_before_any_training(digits, tmp_path, arguments, message):
    result = compare(digits, *arguments, "-o", tmp_path / "out")
    assert result.exit_code == 2
    assert message in result.stderr
    assert not (tmp_path / "out").exists()


def test_channel_whose_bias_outweighs_its_kernel_is_dead():
    network = find_architecture("perceptron-3").build(10)
    nn.init.constant_(network[0].weight, 1 / 25)
    nn.init.constant_(network[0].bias, -1.01)
    assert live_share(network, mnist_sample()[0][:20], Input()) == 0


def test_live_share_is_the_share_of_outputs_above_zero():
    tiles = np.zeros((3, 28, 28), np.uint8)
    tiles[:, :7] = 255
    assert live_share(torch.nn.ReLU(), tiles, Input()) == 0.25
