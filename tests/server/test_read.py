import pytest

from inkdigit_proto.v1 import inkdigit_pb2 as pb
from tests.drawing import encode
from tests.pages import draw_page
from tests.server.calls import fails_with


def request(*texts, **fields):
    images = [pb.Image(content=encode(draw_page(text)), id=text) for text in texts]
    return pb.ReadRequest(images=images, **fields)


def test_each_image_gets_its_reading_and_its_id(stub):
    asked = request("257")
    asked.images.add(content=b"", id="empty")
    number, empty = stub.Read(asked).results
    characters = number.pages[0].rows[0].numbers[0].characters
    assert (number.id, [each.text for each in characters]) == ("257", list("257"))
    assert (empty.id, empty.status, empty.error.cause) == (
        "empty",
        pb.STATUS_ERROR,
        pb.CAUSE_UNREADABLE,
    )
    assert not empty.HasField("confidence")


def test_stream_answers_each_request_in_order(stub):
    replies = stub.ReadStream(iter([request("25", "38"), request(), request("694")]))
    assert [[each.text for each in reply.results] for reply in replies] == [
        ["25", "38"],
        [],
        ["694"],
    ]


@pytest.mark.parametrize(
    "fields",
    [
        {"rotate": 45},
        {"min_digits": 5, "max_digits": 4},
        {"regions": [{"name": "a" * 50_000}]},
        {"regions": [{"name": "a", "width": float("inf"), "height": 1}]},
    ],
    ids=lambda fields: next(iter(fields)),
)
def test_settings_that_make_no_sense_are_an_invalid_argument(stub, fields):
    with fails_with("INVALID_ARGUMENT"):
        stub.Read(request("25", **fields))
