"""Guards the built-in models' accuracy on the real sets, where those are present."""

import pytest

from benchmarks.accuracy import others, scenes
from benchmarks.accuracy.readers import inkdigit
from benchmarks.accuracy.scoring import score
from benchmarks.accuracy.sets import mnist, real, unlike_the_other_script
from benchmarks.accuracy.staged import staged


@pytest.fixture(scope="module")
def scored():
    reader = inkdigit()
    return lambda model, samples: score(reader(model, False), samples)


@pytest.mark.parametrize(
    ("model", "name"),
    [("latin", "latin-wild"), ("latin", "latin-forms"), ("burmese", "burmese-photos")],
)
def test_real_digits_are_right_and_mostly_sure(scored, shared_data, model, name):
    result = scored(model, real(shared_data, name))
    assert result.right.share >= 0.99
    assert result.sure.share >= 0.96
    assert result.sure_but_wrong <= result.sure.count / 300


def test_usps_is_read(scored, shared_data):
    assert scored("latin", real(shared_data, "usps")).right.share >= 0.97


def test_mnist_is_read(scored, shared_data):
    assert scored("latin", mnist(shared_data)).right.share >= 0.995


@pytest.mark.parametrize("scene", [scenes.ruled, scenes.squared, scenes.boxed, scenes.shadowed])
def test_real_digits_are_read_in_hard_scenes(scored, shared_data, scene):
    assert scored("latin", staged(shared_data, "latin", scene, 100)).right.count >= 97


@pytest.mark.parametrize("model", ["latin", "burmese"])
@pytest.mark.parametrize("name", ["letters", "latin-numbers", "cheques"])
def test_letters_and_whole_numbers_are_rarely_sure(scored, shared_data, model, name):
    assert scored(model, real(shared_data, name)).sure.share <= 0.02


@pytest.mark.parametrize("things", [others.scribbles, others.pictures])
def test_scribbles_and_pictures_are_rarely_sure(scored, things):
    assert scored("latin", things(100)).sure.share <= 0.05


@pytest.mark.parametrize(
    ("model", "name"),
    [("burmese", "latin-wild"), ("burmese", "latin-forms"), ("latin", "burmese-photos")],
)
def test_the_other_script_is_rarely_sure(scored, shared_data, model, name):
    assert scored(model, unlike_the_other_script(shared_data, name)).sure.share <= 0.02


@pytest.mark.parametrize(
    ("model", "name", "least"),
    [("latin", "cheques", 0.9), ("latin", "latin-numbers", 1), ("burmese", "burmese-rows", 0.93)],
)
def test_whole_numbers_are_read(shared_data, model, name, least):
    result = score(inkdigit()(model, True), real(shared_data, name))
    assert result.right.share >= least
    assert result.sure_but_wrong <= result.sure.count / 50
