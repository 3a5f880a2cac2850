import queue
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from inkdigit import Client
from inkdigit.channels import channel_options
from inkdigit_server.grpc.server import server_options
from inkdigit_server.settings import MAX_OPEN_STREAMS, MAX_QUEUED_REQUESTS
from tests.server.calls import DIGITS, fails_with, labels, request
from tests.serving import linux_only, wait_until

# Over half of the queue of the server under test.
LARGE = DIGITS[8] + bytes(600_000)


def is_admitted(stub, *images):
    """For a server whose only worker is held: an admitted request waits out its deadline."""
    code = stub.Classify.future(request(*images), timeout=0.5).code()
    return code is not grpc.StatusCode.UNAVAILABLE


def test_a_full_queue_refuses_with_a_retryable_status_and_then_recovers(stub, traps):
    with traps.gate() as gate:
        held = stub.Classify.future(request(gate.image + LARGE))
        gate.wait_until_held()
        with fails_with("UNAVAILABLE", match="busy"):
            stub.Classify(request(LARGE))
    held.result()
    assert labels(stub.Classify(request(LARGE))) == ["8"]


def test_health_answers_while_more_calls_wait_than_the_queue_holds(stub, channel, traps):
    with traps.gate() as gate:
        calls = [stub.Classify.future(request(gate.image))]
        gate.wait_until_held()
        calls += [stub.Classify.future(request(b"")) for _ in range(MAX_QUEUED_REQUESTS + 9)]
        wait_until(lambda: sum(call.done() for call in calls) == 10)
        health = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
    assert health.status == health_pb2.HealthCheckResponse.SERVING
    codes = [call.code().name for call in calls]
    assert (codes.count("OK"), codes.count("UNAVAILABLE")) == (MAX_QUEUED_REQUESTS, 10)


@linux_only
def test_a_burst_of_thousands_of_calls_is_answered_or_told_to_retry(server, stub):
    stub.Classify(request(DIGITS[1]))
    server.process.send_signal(signal.SIGSTOP)
    try:
        calls = [stub.Classify.future(request(DIGITS[1])) for _ in range(8000)]
    finally:
        server.process.send_signal(signal.SIGCONT)
    assert {call.code().name for call in calls} <= {"OK", "UNAVAILABLE"}


def test_a_request_past_its_deadline_leaves_the_queue_and_is_never_run(stub, traps):
    before = len(traps.batches())
    with traps.gate() as gate:
        held = stub.Classify.future(request(gate.image))
        gate.wait_until_held()
        with fails_with("DEADLINE_EXCEEDED"):
            stub.Classify(request(LARGE, b"", b""), timeout=0.5)
        wait_until(lambda: is_admitted(stub, LARGE))
    held.result()
    assert labels(stub.Classify(request(DIGITS[1]))) == ["1"]
    assert max(batch["images"] for batch in traps.batches()[before:]) == 1


def test_a_stream_is_slowed_rather_than_refused_by_its_own_requests(stub):
    responses = stub.ClassifyStream(iter([request(LARGE)] * 8))
    assert [labels(response) for response in responses] == [["8"]] * 8


def test_stalled_streams_are_limited_and_do_not_hold_up_other_calls(stub):
    silence = queue.Queue()
    count = MAX_OPEN_STREAMS + 1
    streams = [stub.ClassifyStream(iter(silence.get, None)) for _ in range(count)]
    try:
        refused = wait_until(lambda: [stream for stream in streams if stream.done()])
        assert refused[0].code() is grpc.StatusCode.UNAVAILABLE
        assert labels(stub.Classify(request(DIGITS[9]))) == ["9"]
    finally:
        for stream in streams:
            stream.cancel()
            silence.put(None)
    assert wait_until(lambda: stub.ClassifyStream(iter([])).code() is grpc.StatusCode.OK)


def test_our_client_waits_out_a_full_queue(server, stub, traps):
    with Client(server.address) as client, ThreadPoolExecutor() as threads:
        with traps.gate() as gate:
            held = stub.Classify.future(request(gate.image + LARGE))
            gate.wait_until_held()
            result = threads.submit(client.classify_one, LARGE)
            wait_until(lambda: is_admitted(stub, b""))
            assert not result.done()
        assert result.result().label == "8"
        held.result()


def test_our_client_pings_less_often_than_the_server_allows():
    allowed = dict(server_options(0))["grpc.http2.min_ping_interval_without_data_ms"]
    assert dict(channel_options("localhost"))["grpc.keepalive_time_ms"] >= 2 * allowed


@linux_only
def test_an_idle_server_uses_no_cpu(server, stub, traps):
    def ticks():
        stats = [Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in pids]
        return sum(int(stat[11]) + int(stat[12]) for stat in stats)

    def was_idle_for_a_while():
        before = ticks()
        time.sleep(0.5)
        return ticks() == before

    stub.Classify(request(*DIGITS))
    pids = [server.process.pid, traps.batches()[-1]["pid"]]
    assert wait_until(was_idle_for_a_while)
