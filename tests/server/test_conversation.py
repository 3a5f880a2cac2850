import gc
import queue
from concurrent.futures import Future
from contextlib import contextmanager
from types import SimpleNamespace
from unittest.mock import Mock

import grpc
import pytest
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

from inkdigit_proto.v1 import inkdigit_pb2 as pb
from inkdigit_server.access import Access
from inkdigit_server.errors import UnavailableError
from inkdigit_server.grpc.conversation import Conversation
from inkdigit_server.grpc.core import Port
from inkdigit_server.grpc.door import Door
from inkdigit_server.grpc.methods import Later, Method
from inkdigit_server.grpc.standard import Health
from inkdigit_server.inbox import Inbox
from inkdigit_server.settings import Settings
from tests.server.calls import fails_with
from tests.serving import PATIENCE, wait_until

UNARY, STREAM = "/test/Unary", "/test/Stream"
# Any other traffic on the connection would flush a response that was held back.
NO_PINGS = "grpc.http2.bdp_probe", 0


@pytest.fixture
def server(monkeypatch):
    """A port in this process. A request's `model` says how it is answered."""
    server = SimpleNamespace(
        futures=queue.Queue(), statuses=queue.Queue(), begun=queue.Queue(), service=Mock()
    )

    def answer(request, _):
        if request.model.startswith("busy"):
            raise UnavailableError(request.model)
        response = pb.Image(id=request.model)
        if request.model != "later":
            return [response]
        server.futures.put(future := Future())
        return [Later(future, lambda _: response)]

    def admit(call):
        door.admit(call)
        server.begun.put(call.method)

    monkeypatch.setattr(Conversation, "on_status", server.statuses.put)
    server.health = Health([])
    methods = server.health.methods() | {
        UNARY.encode(): Method(pb.ClassifyRequest, answer),
        STREAM.encode(): Method(pb.ClassifyRequest, answer, streams=True),
    }
    door = Door(methods, server.service, Access(Settings()), Settings())
    port = Port([NO_PINGS], admit)
    server.address = f"127.0.0.1:{port.listen('127.0.0.1:0', None)}"
    yield server
    port.stop_listening()
    port.close(PATIENCE)


@pytest.fixture
def channel(server):
    with grpc.insecure_channel(server.address, [("grpc.enable_http_proxy", 0), NO_PINGS]) as opened:
        yield opened


def message(model):
    return pb.ClassifyRequest(model=model).SerializeToString()


def taken(items):
    return items.get(timeout=PATIENCE)


@contextmanager
def open_call(channel, method, *models):
    """Yield a call that has sent these requests, and has not said that they are the last."""
    requests = queue.Queue()
    for model in models:
        requests.put(message(model))
    start = channel.stream_stream(method, response_deserializer=pb.Image.FromString)
    call = start(iter(requests.get, None), timeout=PATIENCE)
    try:
        yield call
    finally:
        call.cancel()
        requests.put(None)


def test_a_streams_first_response_leaves_when_the_second_is_ready_too(server, channel):
    with open_call(channel, STREAM, "later", "now", "later") as call:
        first, _ = taken(server.futures), taken(server.futures)
        channel.unary_unary(UNARY)(b"")
        first.set_result(None)
        assert [next(call).id, next(call).id] == ["later", "now"]


def test_responses_keep_the_order_of_requests_that_finish_backwards(server, channel):
    with open_call(channel, STREAM, "later", "a", "later", "b", "later") as call:
        for future in reversed([taken(server.futures) for _ in range(3)]):
            future.set_result(None)
        assert [next(call).id for _ in range(5)] == ["later", "a", "later", "b", "later"]


def test_a_stream_reads_64_requests_ahead(server, channel):
    with open_call(channel, STREAM, *["later"] * 70):
        futures = [taken(server.futures) for _ in range(64)]
        channel.unary_unary(UNARY)(b"")
        assert server.futures.empty()
        futures[0].set_result(None)
        taken(server.futures)


def test_a_failed_answer_ends_its_stream_and_drops_the_work_behind_it(server, channel):
    with open_call(channel, STREAM, "now", "later", "later") as call:
        failing, behind = taken(server.futures), taken(server.futures)
        failing.set_exception(KeyError("private"))
        assert next(call).id == "now"
        assert (call.code().name, behind.cancelled()) == ("UNKNOWN", True)
        assert "private" not in call.details()


def test_an_unparsable_message_ends_a_stream_after_the_answers_before_it(channel):
    responses = channel.stream_stream(STREAM)(iter([b"", b"\xff\xff"]))
    assert next(responses) == b""
    with fails_with("INVALID_ARGUMENT"):
        next(responses)


def test_an_unknown_method_is_unimplemented(channel):
    with fails_with("UNIMPLEMENTED"):
        channel.unary_unary("/test/Other")(b"")


def test_long_details_are_cut_between_characters_and_keep_their_status(channel):
    call = channel.unary_unary(UNARY).future(message("busy" + "၇" * 10_000))
    assert (call.code().name, call.details()) == ("UNAVAILABLE", "busy" + "၇" * 665)


@pytest.mark.parametrize("method", [UNARY, STREAM])
def test_a_caller_that_hangs_up_before_its_message_is_cancelled_not_refused(
    server, channel, method
):
    with open_call(channel, method):
        taken(server.begun)
    assert taken(server.statuses) is grpc.StatusCode.CANCELLED
    server.service.refused.assert_not_called()


def test_a_call_that_ends_without_a_message_is_refused(server, channel):
    with fails_with("INVALID_ARGUMENT"):
        channel.stream_unary(UNARY)(iter([]))
    assert taken(server.statuses) is grpc.StatusCode.INVALID_ARGUMENT
    server.service.refused.assert_called_once()


@pytest.mark.parametrize(("model", "code"), [("now", "OK"), ("busy", "UNAVAILABLE")])
def test_a_span_ends_with_the_status_that_the_caller_got(server, channel, model, code):
    assert channel.unary_unary(UNARY).future(message(model)).code().name == code
    assert taken(server.statuses).name == code


def test_a_watcher_is_told_that_the_server_is_stopping(server, channel):
    watch = HealthStub(channel).Watch(HealthCheckRequest())
    assert next(watch).status == HealthCheckResponse.SERVING
    server.health.stop()
    assert [response.status for response in watch] == [HealthCheckResponse.NOT_SERVING]


def test_cancelled_calls_are_freed_without_the_garbage_collector(server, channel, request):
    def conversations():
        return sum(type(each) is Conversation for each in gc.get_objects())

    gc.collect()
    gc.disable()
    request.addfinalizer(gc.enable)
    before = conversations()
    for method in (UNARY, STREAM):
        with open_call(channel, method, "later"):
            future = taken(server.futures)
        wait_until(future.cancelled)
    del future
    watch = HealthStub(channel).Watch(HealthCheckRequest())
    next(watch)
    watch.cancel()
    wait_until(lambda: conversations() <= before)


def test_a_fault_in_one_posted_function_strands_no_other(caplog):
    inbox, wakings, done = Inbox(), [], []
    inbox.post(lambda: 1 / 0, wakings.append)
    inbox.post(lambda: done.append("second"), wakings.append)
    (run,) = wakings
    run()
    assert done == ["second"]
    assert "ZeroDivisionError" in caplog.text
