import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from inkdigit import Client, Status
from inkdigit.cli import main
from inkdigit_engine.catalog import Catalog
from inkdigit_engine.classifier import Classifier
from inkdigit_training.datasets import open_dataset
from inkdigit_training.networks import closing_reference
from inkdigit_training.studies.closings import ambiguous, ceiling, closings
from inkdigit_training.studies.morphology import splits_of
from tests.drawing import draw_digit, encode
from tests.mnist_sample import mnist_sample, write_mnist_sample
from tests.serving import running_server


@pytest.fixture(scope="module")
def digits(tmp_path_factory):
    return write_mnist_sample(tmp_path_factory.mktemp("digits"), training=60, test=10)


@pytest.fixture(scope="module")
def examples():
    return closings(mnist_sample()[0][:500])


@pytest.fixture(scope="module")
def results(examples):
    return Catalog().get("closing-radius").classify(list(examples.tiles))


def study(*arguments):
    return CliRunner().invoke(main, ["study", *map(str, arguments)], catch_exceptions=False)


def test_reference_network_has_the_stated_layers():
    shapes = [weight.shape for weight in closing_reference.build(4).parameters() if weight.ndim > 1]
    assert shapes == [(16, 1, 3, 3), (32, 16, 3, 3), (64, 32, 3, 3), (128, 576), (4, 128)]


def test_no_digit_is_in_two_splits(digits):
    splits = splits_of(open_dataset(digits), 40, seed=0)
    parts = splits.training, splits.scored["held-out"], splits.calibration, splits.scored["test"]
    assert [len(part) for part in parts] == [4 * 36, 4 * 4, 4 * 10, 4 * 10]
    assert len({tile.tobytes() for part in parts for tile in part.tiles[::4]}) == 60


def test_study_writes_the_ceiling_of_its_split_its_pictures_and_a_model(digits, tmp_path):
    result = study("morphology", "--data", digits, "--digits", 40, "-o", tmp_path)
    assert result.exit_code == 0, result.output
    tiles = closings(mnist_sample()[0][60:70]).tiles
    distinct = len({tile.tobytes() for tile in tiles})
    (row,) = (line for line in result.stdout.splitlines() if "Radius: ceiling" in line)
    assert row.split("|")[3].strip() == f"{distinct / 40:.2%}"
    for picture in ("confusion", "radii", "shapes"):
        assert Image.open(tmp_path / f"{picture}.png").width > 400
    assert Classifier.from_file(tmp_path / "closing-radius.onnx").info.labels == tuple("0123")


def test_study_names_the_way_out_of_too_few_digits(digits, tmp_path):
    result = study("morphology", "--data", digits, "-o", tmp_path)
    assert result.exit_code == 2
    assert "Lower --digits" in result.stderr


def test_built_in_model_is_within_a_point_of_the_ceiling(examples, results):
    accuracy = np.mean([result.value for result in results] == examples.targets)
    assert accuracy > ceiling(examples) - 0.01


def test_built_in_model_is_unsure_where_radii_give_the_same_image(examples, results):
    unsure = np.array([result.status is Status.UNSURE for result in results])
    assert unsure[ambiguous(examples)].mean() > 0.98
    assert unsure.mean() < 0.7


def test_built_in_model_only_guesses_for_an_image_that_had_to_be_scaled():
    results = Catalog().get("closing-radius").classify([draw_digit(digit) for digit in range(10)])
    assert {result.status for result in results} == {Status.UNSURE}


def test_server_gives_the_same_radii_for_files_of_either_polarity(examples, results):
    files = [encode(Image.fromarray(255 - tile)) for tile in examples.tiles[:24]]
    with running_server() as server, Client(server.address) as client:
        served = list(client.classify(files, model="closing-radius"))
    assert [(one.value, one.status) for one in served] == [
        (one.value, one.status) for one in results[:24]
    ]
