"""What holds for the embedded and the remote client alike."""

import io
import itertools
import os
import queue
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from msgspec.structs import replace
from PIL import Image

from inkdigit import Cause, Client, Status, UnknownModelError, UsageError
from tests.drawing import draw_digit, encode
from tests.server.calls import DIGITS
from tests.serving import linux_only

SEVEN = draw_digit(7)


@pytest.fixture
def client(either_client):
    return either_client


@pytest.fixture
def seven_file(tmp_path):
    path = tmp_path / "၇ seven.png"
    path.write_bytes(DIGITS[7])
    return path


def values(results):
    return [result.value for result in results]


def every_form(path):
    pixels = [SEVEN, np.array(SEVEN), np.array(SEVEN.convert("RGB"))]
    content = DIGITS[7]
    return [path, str(path), content, bytearray(content), memoryview(content), *pixels]


def test_every_form_of_image_is_read(client, seven_file):
    assert values(client.classify([*every_form(seven_file), io.BytesIO(DIGITS[7])])) == [7] * 9


def test_a_lone_image_in_place_of_a_list_is_one_image(client, seven_file):
    for image in [*every_form(seven_file), io.BytesIO(DIGITS[7])]:
        assert values(client.classify(image)) == [7]


@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_a_stack_of_arrays_is_many_images(client, mode):
    stack = np.stack([draw_digit(digit).convert(mode) for digit in (4, 0, 2)])
    assert values(client.classify(stack)) == [4, 0, 2]


def test_a_flattened_image_is_one_error(client):
    (result,) = client.classify(np.zeros(784, np.uint8))
    assert result.status == "error"


def test_no_images_give_no_results(client):
    assert list(client.classify([])) == []


def test_an_endless_input_streams_in_order(client):
    results = itertools.islice(client.classify(itertools.cycle(DIGITS)), 700)
    assert values(results) == list(range(10)) * 70


def test_an_input_that_waits_for_its_results_gets_them(client):
    images, seen = queue.Queue(), []
    images.put(DIGITS[0])
    for result in client.classify(iter(images.get, None)):
        seen.append(result.value)
        images.put(DIGITS[result.value + 1] if result.value < 3 else None)
    assert seen == [0, 1, 2, 3]


def test_a_buffer_reused_by_the_input_gives_each_frame_its_own_answer(client):
    def frames():
        buffer = np.array(SEVEN)
        for digit in range(10):
            buffer[:] = draw_digit(digit)
            yield buffer

    assert values(client.classify(frames())) == list(range(10))


def test_bad_inputs_are_error_results_among_the_good(client, tmp_path):
    bad = [tmp_path / "missing.png", tmp_path, "nul\0.png", DIGITS[1][:90], None, np.zeros(5)]
    *errors, last = client.classify([*bad, DIGITS[5]])
    assert [result.status for result in errors] == [Status.ERROR] * len(bad)
    assert "folder" in errors[1].error.message
    assert "NoneType" in errors[4].error.message
    assert last.value == 5


@linux_only
def test_a_pipe_or_device_is_an_error_rather_than_a_hang(client, tmp_path):
    os.mkfifo(tmp_path / "pipe.png")
    for result in client.classify([tmp_path / "pipe.png", os.devnull]):
        assert "pipe or a device" in result.error.message


@linux_only
def test_an_oversized_file_is_refused_without_being_read(client, tmp_path):
    with (tmp_path / "huge.tif").open("wb") as file:
        file.truncate(2**40)
    assert client.classify_one(tmp_path / "huge.tif").error.cause is Cause.TOO_LARGE


@linux_only
def test_a_file_name_need_not_be_unicode(client, seven_file):
    assert client.classify_one(seven_file.rename(seven_file.with_name("\udcff.png"))).value == 7


def test_a_model_is_chosen_by_the_call_or_else_the_variable(client, monkeypatch):
    monkeypatch.setenv("INKDIGIT_MODEL", "letters")
    assert client.classify_one(DIGITS[2]).label == "c"
    assert client.classify_one(DIGITS[2], model="latin").label == "2"
    assert client.models().default == client.model_info().name == "letters"


def test_models_are_listed(client):
    listing = client.models()
    assert {info.name: info.labels for info in listing.models}["letters"] == tuple("abcdefghij")
    assert (listing.default, listing.limits.max_image_pixels) == ("latin", 250_000_000)


def test_an_unknown_model_fails_the_call_and_names_the_known(client):
    with pytest.raises(UnknownModelError, match=r"'nope'.*letters"):
        client.classify(DIGITS, model="nope")


def test_negative_runners_up_are_a_wrong_call(client):
    with pytest.raises(UsageError, match="runners_up"):
        client.classify_one(DIGITS[0], runners_up=-1)


def test_threads_can_share_a_client(client):
    with ThreadPoolExecutor(8) as threads:
        assert values(threads.map(client.classify_one, DIGITS * 5)) == list(range(10)) * 5


def test_results_taken_after_closing_say_what_went_wrong(client):
    results = client.classify(DIGITS)
    client.close()
    with pytest.raises(UsageError, match="closed"):
        next(results)


def test_remote_and_embedded_results_are_equal(shared_server, own_models, tmp_path):
    blank = Image.new("L", (40, 40), 255)
    noise = np.random.default_rng(0).integers(0, 256, (60, 60), np.uint8)
    images = [DIGITS[0], SEVEN, blank, noise, b"", b"text", tmp_path / "missing.png"]
    with Client(shared_server.address) as remote, Client(models=own_models) as embedded:
        assert replace(remote.models(), workers=0) == replace(embedded.models(), workers=0)
        for image, model in itertools.product(images, ["latin", "letters"]):
            options = {"model": model, "runners_up": 2}
            assert remote.classify_one(image, **options) == embedded.classify_one(image, **options)


def test_photos_that_together_exceed_a_request_are_split(shared_server):
    photo = encode(SEVEN, "JPEG") + bytes(45 * 2**20)
    with Client(shared_server.address) as client:
        assert values(client.classify([photo] * 3)) == [7] * 3
