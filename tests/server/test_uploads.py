import queue
from contextlib import ExitStack, closing

import grpc
import pytest

from inkdigit_proto.v1.inkdigit_pb2_grpc import InkdigitStub
from inkdigit_server.access import Access
from inkdigit_server.admission import SMALL_BYTES, Room, Upload
from inkdigit_server.errors import UnavailableError
from inkdigit_server.grpc.door import MAX_SLOW_UPLOADS
from inkdigit_server.grpc.server import GrpcServer
from inkdigit_server.service import Service
from inkdigit_server.settings import Settings
from tests.server.calls import DIGITS, fails_with, labels, request
from tests.serving import wait_until

MIB = 2**20
CLASSIFY = "/inkdigit.v1.Inkdigit/Classify"


@pytest.fixture(scope="module")
def door():
    """A server in this process, so that a test can say when memory is short."""
    with closing(Service(Settings())) as service:
        settings = Settings(grpc_port=0)
        server = GrpcServer(service, Access(settings), settings)
        server.door.service, server.door.address = service, server.address
        yield server.door
        server.stop(0)


@pytest.fixture(scope="module")
def server(door):
    return door


@pytest.fixture
def stall(channel):
    """Starts a call whose message never comes."""
    with ExitStack() as stack:

        def start(method=CLASSIFY):
            silence = queue.Queue()
            call = channel.stream_stream(method)(iter(silence.get, None))
            stack.callback(silence.put, None)
            stack.callback(call.cancel)
            return call

        yield start


def test_stalled_uploads_beyond_the_limit_are_ended_and_others_are_served(door, channel, stall):
    calls = [stall() for _ in range(MAX_SLOW_UPLOADS + 3)]
    wait_until(lambda: door.sweep(short_of_memory=False) or sum(c.done() for c in calls) == 3)
    assert labels(InkdigitStub(channel).Classify(request(DIGITS[2]))) == ["2"]
    assert [call.code().name for call in calls if call.done()] == ["UNAVAILABLE"] * 3


@pytest.mark.parametrize("method", [CLASSIFY, CLASSIFY + "Stream"])
def test_a_stalled_call_is_ended_when_memory_is_short(door, stall, method):
    call = stall(method)
    wait_until(lambda: door.sweep(short_of_memory=True) or call.done())
    assert call.code() is grpc.StatusCode.CANCELLED


def test_a_call_without_a_message_is_invalid(channel):
    with fails_with("INVALID_ARGUMENT"):
        channel.stream_unary(CLASSIFY)(iter([]))


def test_a_fault_of_the_servers_own_is_counted(door, stub, monkeypatch):
    monkeypatch.setattr(door.service, "ask", None)
    with fails_with("UNKNOWN"):
        stub.Classify(request(DIGITS[2]))
    assert b'requests_total{face="grpc",outcome="error"} 1.0' in door.service.metrics()[0]


def test_photos_leave_room_in_the_queue_for_small_requests():
    room = Room(8 * MIB)
    for _ in range(7):
        room.admit(MIB)
    with pytest.raises(UnavailableError):
        room.admit(MIB)
    room.admit(SMALL_BYTES)


def test_uploads_share_bounded_room_and_give_it_back():
    room = Room(8 * MIB)
    with Upload(room, 100 * MIB) as first, Upload(room, 100 * MIB) as second:
        first.add(6 * MIB)
        with pytest.raises(UnavailableError):
            second.add(2 * MIB)
    assert room.upload_bytes == 0


def test_a_lone_upload_may_be_larger_than_the_room():
    room = Room(MIB)
    with Upload(room, 100 * MIB) as upload:
        upload.add(2 * MIB)
        upload.add(2 * MIB)
        assert room.upload_bytes == 4 * MIB
