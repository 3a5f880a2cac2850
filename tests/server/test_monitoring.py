import dataclasses
import http.client
import json
import logging
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from PIL import Image
from prometheus_client.parser import text_string_to_metric_families

from inkdigit_proto.v1 import inkdigit_pb2 as pb
from inkdigit_server.cli import serve
from inkdigit_server.monitoring.logs import RequestLog
from inkdigit_server.monitoring.origin import Origin, request_id
from inkdigit_server.settings import Settings
from tests.drawing import encode
from tests.server.calls import DIGITS, fails_with, request
from tests.serving import running_server, wait_until
from tests.traps import CRASH

TOKEN = "right-token-0123456789"
BEARER = ("authorization", f"Bearer {TOKEN}")
BLANK = encode(Image.new("L", (50, 50), 255))


@pytest.fixture(scope="module")
def collector():
    """Takes OTLP over HTTP, and keeps the spans."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            for resource in ExportTraceServiceRequest.FromString(body).resource_spans:
                collector.spans += [span for scope in resource.scope_spans for span in scope.spans]
            self.send_response(200)
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as collector:
        collector.spans = []
        threading.Thread(target=collector.serve_forever, daemon=True).start()
        yield collector
        collector.shutdown()


@pytest.fixture(scope="module")
def server(traps, collector):
    env = traps.env | {
        "INKDIGIT_TOKEN": TOKEN,
        "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{collector.server_port}",
        "OTEL_BSP_SCHEDULE_DELAY": "50",
        "no_proxy": "127.0.0.1",
    }
    with running_server("--log-format=json", "--log-requests", "--traces", env=env) as server:
        yield server


def fetch(server, path, body=None, headers=()):
    connection = http.client.HTTPConnection(server.url.removeprefix("http://"))
    connection.request("POST" if body else "GET", path, body, dict([BEARER, *headers]))
    with connection.getresponse() as response:
        return response.read().decode()


def measure(server):
    families = text_string_to_metric_families(fetch(server, "/metrics"))
    samples = [sample for family in families for sample in family.samples]
    return {" ".join([s.name, *(s.labels[k] for k in sorted(s.labels))]): s.value for s in samples}


def growth(server, before):
    now = measure(server)
    return {name.removeprefix("inkdigit_"): now[name] - before.get(name, 0) for name in now}


def entry_for(server, id_):
    server.wait_for_log(id_)
    return next(e for e in map(json.loads, server.log.splitlines()) if e.get("request_id") == id_)


def test_metrics_count_the_requests_and_statuses_of_every_face(server, stub):
    before = measure(server)
    stub.Classify(request(DIGITS[1], DIGITS[2], BLANK, b"junk"), metadata=[BEARER])
    fetch(server, "/v1/classify", DIGITS[3])
    with fails_with("NOT_FOUND"):
        stub.Classify(request(DIGITS[1], model="nope"), metadata=[BEARER])
    expected = {
        "requests_total grpc ok": 1,
        "requests_total http ok": 1,
        "requests_total grpc unknown_model": 1,
        "images_total latin classify sure": 3,
        "images_total latin classify blank": 1,
        "images_total latin classify error": 1,
        "request_duration_seconds_count grpc classify": 1,
        "batch_images_bucket 1.0": 1,
        "batch_images_bucket 4.0": 2,
        "batch_images_sum": 5,
        "queue_requests": 0,
        "queue_bytes": 0,
    }
    grown = growth(server, before)
    assert {name: grown[name] for name in expected} == expected
    assert not [name for name in grown if "nope" in name]


def test_metrics_show_a_waiting_request_and_a_replaced_worker(server, stub, traps):
    before = measure(server)
    with traps.gate() as gate:
        call = stub.Classify.future(request(gate.image), metadata=[BEARER])
        gate.wait_until_held()
        assert growth(server, before)["queue_requests"] == 1
    call.result()
    stub.Classify(request(CRASH), metadata=[BEARER])
    stub.Classify(request(BLANK), metadata=[BEARER])
    assert growth(server, before)["worker_restarts_total"] == 2


def test_the_callers_request_id_is_logged_and_returned(server, stub):
    id_ = ("x-request-id", "order-17")
    _, call = stub.Classify.with_call(request(*DIGITS), metadata=[BEARER, id_])
    entry = entry_for(server, "order-17")
    assert id_ in call.trailing_metadata()
    assert [entry[k] for k in ("face", "outcome", "model", "images")] == ["grpc", "ok", "latin", 10]


def test_a_refusal_gets_an_id_that_leads_to_its_line_of_the_log(server, stub):
    id_ = dict(stub.Classify.future(request()).trailing_metadata())["x-request-id"]
    assert entry_for(server, id_)["outcome"] == "unauthenticated"


@pytest.mark.parametrize("given", ["a\nb", "a b", "x" * 129, "ပုံ"])
def test_an_id_that_could_harm_a_log_or_a_header_is_replaced(given):
    assert len(bytes.fromhex(request_id(given))) == 8


def test_a_flood_of_refusals_is_sampled(caplog, monkeypatch):
    monkeypatch.setattr("time.monotonic", lambda: 5.0)
    caplog.set_level(logging.INFO)
    log = RequestLog(everything=False)
    for _ in range(1000):
        log.refusal(Origin("grpc", "id"), "unavailable", "Busy.")
    assert len(caplog.records) == 10


@pytest.mark.parametrize(("face", "trace"), [("grpc", "1" * 32), ("http", "2" * 32)])
def test_a_call_continues_its_callers_trace(server, stub, collector, face, trace):
    parent = ("traceparent", f"00-{trace}-{'3' * 16}-01")
    if face == "grpc":
        stub.Classify(request(DIGITS[1]), metadata=[BEARER, parent])
    else:
        fetch(server, "/v1/classify", DIGITS[1], [parent])
    (span,) = wait_until(lambda: [s for s in collector.spans if s.trace_id.hex() == trace])
    assert "classify" in span.name.lower()


def test_images_their_names_and_tokens_reach_no_log_metric_or_trace(server, stub, collector):
    wrong = ("authorization", "Bearer wrong-token-0123456789")
    images = [DIGITS[1] + b"private", b"private", DIGITS[1][:60] + b"private"]
    named = [pb.Image(content=image, id="private.png") for image in images]
    stub.Classify(pb.ClassifyRequest(images=named), metadata=[BEARER])
    stub.Classify.future(pb.ClassifyRequest(images=named), metadata=[wrong]).exception()
    fetch(server, "/v1/classify", b"private", [wrong])
    fetch(server, "/v1/read", b"private", [("traceparent", f"00-{'4' * 32}-{'3' * 16}-01")])
    wait_until(lambda: any(span.trace_id.hex() == "4" * 32 for span in collector.spans))
    said = server.log + fetch(server, "/metrics") + str(collector.spans)
    assert [word for word in ("private", "token-0123", "PNG") if word in said] == []


def test_every_setting_is_a_flag_and_an_environment_variable():
    fields = {field.name for field in dataclasses.fields(Settings)}
    assert {option.name for option in serve.params if "INKDIGIT_" in option.envvar} == fields
