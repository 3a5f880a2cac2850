"""The benchmark's load generator, against our own server. Nothing here is timed."""

import asyncio
from dataclasses import replace

import pytest

from benchmarks.peers import faces
from benchmarks.peers.load import apply_load
from benchmarks.peers.measuring import check
from benchmarks.peers.wires import WireError
from tests.drawing import draw_digit, encode
from tests.serving import linux_only, running_server

pytestmark = linux_only

DIGITS = [3, 7, 4]
# The last is larger than HTTP/2's first window and than a frame.
IMAGES = [encode(draw_digit(3)), encode(draw_digit(7)), encode(draw_digit(4, 600), "BMP")]
FACES = [faces.CLASSIFY, faces.CLASSIFY_STREAM, faces.HTTP, faces.INFER, faces.INFER_REST]
each_face = pytest.mark.parametrize("face", FACES, ids=lambda face: face.name)


@pytest.fixture(scope="module")
def server():
    with running_server() as running:
        yield running


def run(server, face):
    port = int(server.url.rpartition(":")[2]) if face.protocol == "HTTP" else server.port
    requests = [face.request([image]) for image in IMAGES]
    return asyncio.run(apply_load(face.wire, port, face.path, requests, 4, 0, at_least=12))


@each_face
def test_every_reply_is_matched_with_its_request(server, face):
    found = sorted((index, *face.digits(reply)) for index, reply in run(server, face).replies)
    assert found == sorted(list(enumerate(DIGITS)) * 4)


@each_face
def test_refusal_is_not_counted_as_an_answer(server, face):
    with pytest.raises(WireError):
        run(server, replace(face, path="/no.Such/Method"))


def test_wrong_answer_stops_the_benchmark(server):
    with pytest.raises(WireError, match=r"answered with \[7\], not \[1\]"):
        check(run(server, faces.CLASSIFY), faces.CLASSIFY, [3, 1, 4], 1)
