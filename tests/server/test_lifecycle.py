import os
import queue
import signal
import subprocess
from pathlib import Path

import grpc
import psutil
import pytest

from inkdigit import Client
from inkdigit_proto.v1 import inkdigit_pb2 as pb
from inkdigit_proto.v1.inkdigit_pb2_grpc import InkdigitStub
from tests.server.calls import DIGITS, labels, request
from tests.server.http.talking import port_of
from tests.serving import PATIENCE, SERVE, is_running, linux_only, running_server, wait_until


def stub_for(server):
    return InkdigitStub(grpc.insecure_channel(server.address, [("grpc.enable_http_proxy", 0)]))


def failed_start(*arguments):
    command = [*SERVE, "--workers", "1", "--http-port", "0", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)


def test_it_listens_on_loopback_by_default(server):
    assert server.address.startswith("127.0.0.1:")


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_a_second_server_on_the_port_refuses_to_start(server, host):
    run = failed_start("--host", host, "--grpc-port", server.port)
    assert run.returncode == 2
    assert f"Can't listen for gRPC on {server.address}" in run.stderr


def test_a_taken_http_port_names_the_way_to_do_without(server):
    run = failed_start("--grpc-port", 0, "--http-port", port_of(server))
    assert run.returncode == 2
    assert "--http-port, or --no-http" in run.stderr


def test_an_unknown_default_model_is_a_wrong_call():
    run = failed_start("--grpc-port", 0, "--default-model", "nope")
    assert run.returncode == 2
    assert "no model named 'nope'" in run.stderr


@pytest.mark.parametrize(
    ("arguments", "variable"), [([], "letters"), (["--default-model", "letters"], "latin")]
)
def test_the_default_model_is_the_flag_or_else_the_variable(models, arguments, variable):
    env = {"INKDIGIT_MODEL": variable}
    with running_server("--models", models, *arguments, env=env) as server:
        assert labels(stub_for(server).Classify(request(DIGITS[1]))) == ["b"]


def test_one_client_keeps_every_worker_busy(traps):
    gates = [traps.gate(), traps.gate()]
    with running_server(workers=2, env=traps.env) as server, Client(server.address) as client:
        results = client.classify([DIGITS[3]] + [gate.image + bytes(300_000) for gate in gates])
        assert next(results).label == "3"
        assert len({gate.wait_until_held() for gate in gates}) == 2


@linux_only
def test_sigterm_finishes_accepted_work_and_takes_no_more(traps):
    requests = queue.Queue()
    with running_server(env=traps.env) as server:
        stub = stub_for(server)
        idle_stream = stub.ClassifyStream(iter(requests.get, None))
        with traps.gate() as gate:
            accepted = stub.Classify.future(request(gate.image, *[DIGITS[7]] * 300))
            worker = gate.wait_until_held()
            # To both, as systemd does.
            os.kill(worker, signal.SIGTERM)
            server.process.terminate()
            wait_until(
                lambda: stub.Classify.future(request()).code() is grpc.StatusCode.UNAVAILABLE
            )
        assert labels(accepted.result()) == [""] + ["7"] * 300
        assert server.process.wait(PATIENCE) == 0
        assert idle_stream.code() is grpc.StatusCode.UNAVAILABLE
        assert not is_running(worker)
        assert "WARNING" not in server.log
        assert "Traceback" not in server.log
    requests.put(None)


@linux_only
def test_sigterm_gives_up_on_a_stuck_request_after_the_grace(traps):
    gate = traps.gate()
    with running_server("--grace", 0, env=traps.env) as server:
        stuck = stub_for(server).Classify.future(request(gate.image))
        gate.wait_until_held()
        server.process.terminate()
        assert server.process.wait(PATIENCE) == 0
        assert stuck.code() is grpc.StatusCode.UNAVAILABLE
        assert "Gave up" in server.log


@linux_only
def test_a_busy_worker_does_not_outlive_a_killed_server(traps):
    gate = traps.gate()
    with running_server(env=traps.env) as server:
        call = stub_for(server).Classify.future(request(gate.image))
        worker = gate.wait_until_held()
    assert call.code() is grpc.StatusCode.UNAVAILABLE
    assert wait_until(lambda: not is_running(worker))


@linux_only
def test_the_front_process_loads_no_image_or_model_library(server):
    stub_for(server).Classify(request(DIGITS[1]))
    stub_for(server).Explain(pb.ExplainRequest(images=[pb.Image(content=DIGITS[1])]))
    loaded = Path(f"/proc/{server.process.pid}/maps").read_text()
    assert [name for name in ("numpy", "onnx", "cv2", "PIL") if f"/{name}" in loaded] == []


def test_workers_are_spawned_and_not_forked(server):
    (worker,) = psutil.Process(server.process.pid).children()
    assert worker.cmdline()[-1] == "inkdigit_engine.work.worker_main"


def test_a_busy_http_port_stops_the_start(server):
    run = failed_start("--grpc-port", 0, "--http-port", server.url.rpartition(":")[2])
    assert run.returncode == 2
    assert "--http-port" in run.stderr
