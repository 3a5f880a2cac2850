from contextlib import contextmanager

import grpc
import pytest

from inkdigit_proto.v1 import inkdigit_pb2 as pb
from tests.drawing import draw_digit, encode

DIGITS = [encode(draw_digit(digit)) for digit in range(10)]


def request(*images, **fields):
    return pb.ClassifyRequest(images=[pb.Image(content=image) for image in images], **fields)


def labels(response):
    return [result.label for result in response.results]


@contextmanager
def fails_with(code, match=None):
    with pytest.raises(grpc.RpcError, match=match) as caught:
        yield
    assert caught.value.code().name == code
