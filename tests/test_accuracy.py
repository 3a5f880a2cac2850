"""Guards the built-in models' accuracy on the real sets, where those are present."""

import pytest

from benchmarks.accuracy import files_of, score_files, score_mnist, unlike_the_other_script
from inkdigit import Client


@pytest.fixture(scope="module")
def client():
    with Client() as client:
        yield client


@pytest.mark.parametrize(
    ("model", "name"),
    [("latin", "latin-wild"), ("latin", "latin-forms"), ("burmese", "burmese-photos")],
)
def test_real_digits_are_right_and_mostly_sure(client, shared_data, model, name):
    score = score_files(client, files_of(shared_data, name), model)
    assert score.right.share >= 0.99
    assert score.sure.share >= 0.93
    assert score.sure_but_wrong <= score.sure.count / 300


def test_usps_is_read(client, shared_data):
    assert score_files(client, files_of(shared_data, "usps"), "latin").right.share >= 0.97


def test_mnist_is_read(client, shared_data):
    assert score_mnist(client, shared_data).right.share >= 0.995


@pytest.mark.parametrize("model", ["latin", "burmese"])
@pytest.mark.parametrize("name", ["letters", "latin-numbers", "cheques"])
def test_letters_and_whole_numbers_are_rarely_sure(client, shared_data, model, name):
    assert score_files(client, files_of(shared_data, name), model).sure.share <= 0.05


@pytest.mark.parametrize(
    ("model", "name"),
    [("burmese", "latin-wild"), ("burmese", "latin-forms"), ("latin", "burmese-photos")],
)
def test_the_other_script_is_rarely_sure(client, shared_data, model, name):
    assert score_files(client, unlike_the_other_script(shared_data, name), model).sure.share <= 0.05
