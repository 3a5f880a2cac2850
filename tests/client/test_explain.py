import asyncio

import grpc
import pytest
from PIL import Image

from inkdigit import AsyncClient, Cause, UnknownModelError
from inkdigit_engine.explaining import explain
from inkdigit_proto.v1 import inkdigit_pb2 as pb
from inkdigit_proto.v1.inkdigit_pb2_grpc import InkdigitStub
from tests.drawing import draw_digit, encode

SEVEN = encode(draw_digit(7))


@pytest.fixture
def stub(shared_server):
    with grpc.insecure_channel(shared_server.address, [("grpc.enable_http_proxy", 0)]) as channel:
        yield InkdigitStub(channel)


def test_a_client_gets_all_that_the_engine_drew(either_client, latin):
    for image in (SEVEN, encode(Image.new("L", (40, 40), 255)), b"not an image"):
        assert either_client.explain(image) == explain(image, latin)


def test_the_model_can_be_chosen(either_client):
    assert either_client.explain(SEVEN, model="letters").decision.scores[0].label == "h"
    with pytest.raises(UnknownModelError):
        either_client.explain(SEVEN, model="nothing")


def test_a_missing_file_is_an_explanation_of_its_error(either_client, tmp_path):
    explanation = either_client.explain(tmp_path / "gone.png")
    assert explanation.result.error.cause is Cause.UNREADABLE
    assert "can't be opened" in explanation.reason


def test_the_async_client_explains():
    async def label():
        async with AsyncClient() as client:
            return (await client.explain(SEVEN)).result.label

    assert asyncio.run(label()) == "7"


def test_the_call_keeps_the_images_order_and_ids(stub):
    images = [pb.Image(content=b"", id="empty"), pb.Image(content=SEVEN, id="seven")]
    reply = stub.Explain(pb.ExplainRequest(images=images))
    assert [(each.result.id, each.result.status) for each in reply.explanations] == [
        ("empty", pb.STATUS_ERROR),
        ("seven", pb.STATUS_SURE),
    ]


def test_the_call_refuses_more_than_four_images(stub):
    with pytest.raises(grpc.RpcError, match="limit of 4") as refusal:
        stub.Explain(pb.ExplainRequest(images=[pb.Image(content=SEVEN)] * 5))
    assert refusal.value.code() is grpc.StatusCode.RESOURCE_EXHAUSTED
