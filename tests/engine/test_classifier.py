import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont, ImageOps

from inkdigit_engine.catalog import Catalog
from inkdigit_engine.result import Cause, Status
from tests.drawing import draw_digit, encode


@pytest.mark.parametrize("digit", range(10))
def test_a_clean_digit_is_sure(latin, digit):
    (result,) = latin.classify([encode(draw_digit(digit))])
    assert (result.status, result.label, result.value) == (Status.SURE, str(digit), digit)
    assert (result.model, result.model_version) == ("latin", latin.info.version)


def test_bytes_arrays_and_pillow_images_give_one_answer(latin):
    image = draw_digit(4)
    results = latin.classify([encode(image), np.asarray(image), image, image.convert("RGB")])
    assert {(result.label, result.box) for result in results} == {("4", results[0].box)}


@pytest.mark.parametrize("format", ["JPEG", "WEBP", "AVIF", "TIFF", "BMP", "GIF", "PPM", "PDF"])
def test_a_digit_reads_the_same_in_every_format(latin, format):
    results = latin.classify([encode(draw_digit(digit), format) for digit in range(10)])
    assert [result.value for result in results] == list(range(10))


@pytest.mark.parametrize("colour", ["black", "white", "yellow", "blue"])
def test_strokes_on_a_transparent_canvas_are_read(latin, colour):
    canvas = Image.new("RGBA", (280, 280), colour)
    canvas.putalpha(ImageOps.invert(draw_digit(3, 280)))
    assert latin.classify([encode(canvas)])[0].label == "3"


def test_a_result_does_not_depend_on_its_batch(latin):
    rng = np.random.default_rng(0)
    # Two digits over each other are doubtful, so some take the cascade's second network.
    pairs = rng.integers(0, 10, (150, 2))
    images = [Image.blend(draw_digit(a, 32), draw_digit(b, 32), rng.random() / 2) for a, b in pairs]
    together = latin.classify(images)
    assert {Status.SURE, Status.UNSURE} <= {result.status for result in together}
    for image, batched in zip(images, together, strict=True):
        (alone,) = latin.classify([image])
        assert (alone.status, alone.label, alone.box) == (
            batched.status,
            batched.label,
            batched.box,
        )
        assert alone.confidence == pytest.approx(batched.confidence, abs=1e-5)


def test_bad_and_blank_images_keep_their_places(latin):
    seven = encode(draw_digit(7))
    images = [seven[:100], seven, encode(Image.new("L", (40, 40), 255)), b"", seven]
    results = latin.classify(images, ids=list("abcde"))
    assert [(result.id, result.status, result.value) for result in results] == [
        ("a", Status.ERROR, None),
        ("b", Status.SURE, 7),
        ("c", Status.BLANK, None),
        ("d", Status.ERROR, None),
        ("e", Status.SURE, 7),
    ]
    assert results[0].error.cause is Cause.UNREADABLE


def test_runners_up_are_the_other_labels_in_falling_order(latin):
    (result,) = latin.classify([draw_digit(9)], runners_up=50)
    assert sorted(other.value for other in result.runners_up) == list(range(9))
    confidences = [result.confidence, *(other.confidence for other in result.runners_up)]
    assert confidences == sorted(confidences, reverse=True)
    assert sum(confidences) <= 1


@pytest.mark.parametrize("text", ["10", "47", "1 1", "2025", "3     8", "A", "k", "W", "+", "no"])
def test_what_is_not_one_digit_is_never_sure(latin, text):
    image = Image.new("L", (400, 200), 255)
    ImageDraw.Draw(image).text((200, 100), text, 0, ImageFont.load_default(90), anchor="mm")
    assert latin.classify([image])[0].status in (Status.REJECTED, Status.UNSURE)


@pytest.mark.parametrize("name", ["latin", "burmese"])
def test_noise_is_never_sure(name):
    rng = np.random.default_rng(0)
    images = [rng.integers(0, 256, (side, side), np.uint8) for side in rng.integers(16, 300, 40)]
    assert Status.SURE not in {result.status for result in Catalog().get(name).classify(images)}
