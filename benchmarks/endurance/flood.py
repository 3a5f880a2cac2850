"""Ten times the load that the server can take."""

import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from grpc_health.v1 import health_pb2, health_pb2_grpc

from benchmarks.endurance import rig
from inkdigit_server.settings import MAX_QUEUED_REQUESTS
from tests.drawing import draw_digit, encode
from tests.server.calls import labels, request
from tests.serving import Server, wait_until

_CONNECTIONS = 900
_TIMES = 10
_PATIENCE = 60

Outcomes = dict[str, list[float]]
"""How long each reply took, by its status."""


def over_grpc(scale: float) -> str:
    return _flood(_grpc_load, "OK", "UNAVAILABLE", 60 * scale)


def over_http(scale: float) -> str:
    return _flood(_http_load, "200", "503", 60 * scale)


def _flood(
    load: Callable[[Server, bytes, float, float], Outcomes], ok: str, busy: str, seconds: float
) -> str:
    # Slow enough to read that one core can send ten times too many.
    image = encode(draw_digit(7, 2000))
    with rig.pinned_server() as server:
        before = _capacity(server, image)
        health: Any = health_pb2_grpc.HealthStub(rig.channel_to(server.address))
        check = partial(health.Check, health_pb2.HealthCheckRequest(), timeout=5)
        with (
            rig.repeating(partial(rig.timed, check), 0.1) as checks,
            rig.repeating(partial(rig.weigh, server), 0.25) as mib,
        ):
            outcomes = load(server, image, _TIMES * before, seconds)
        after = _capacity(server, image)
    counts = {status: len(times) for status, times in outcomes.items()}
    refusals, half = outcomes.get(busy) or [float("inf")], len(mib) // 2
    return rig.verdict(
        f"Offered {sum(counts.values()) / seconds / before:.1f} times its capacity for "
        f"{seconds:g} s: {counts}. Refusals: {rig.latency(refusals)}. "
        f"Health: {rig.latency(checks)}. Memory: {mib[0]:.0f} MiB, at most {max(mib):.0f}. "
        f"Requests a second: {before:.0f} before, {after:.0f} after.",
        the_excess_is_retryable=counts.keys() == {ok, busy},
        refusals_are_quick=statistics.median(refusals) < 0.1,
        memory_is_bounded=max(mib[half:]) < max(mib[:half]) + rig.FLAT_MIB,
        full_speed_returns=after > 0.85 * before,
    )


def _capacity(server: Server, image: bytes, count: int = 150) -> float:
    stub = rig.stub_for(server)
    wait_until(lambda: not stub.Classify.future(request(image)).exception())
    start = time.perf_counter()
    answers = [labels(reply) for reply in stub.ClassifyStream(iter([request(image)] * count))]
    rig.verdict("", the_answers_are_right=answers == [["7"]] * count)
    return count / (time.perf_counter() - start)


def _grpc_load(server: Server, image: bytes, rate: float, seconds: float) -> Outcomes:
    """Sends by the clock, however slow the answers."""
    stub, asked, count = rig.stub_for(server), request(image), round(rate * seconds)
    outcomes: Outcomes = defaultdict(list)
    waiting: set[Any] = set()

    def record(sent: float, call: Any) -> None:
        wrong = not call.exception() and labels(call.result()) != ["7"]
        outcomes["wrong" if wrong else call.code().name].append(time.perf_counter() - sent)
        waiting.remove(call)

    start = time.perf_counter()
    for number in range(count):
        time.sleep(max(0, start + number / rate - time.perf_counter()))
        sent = time.perf_counter()
        waiting.add(call := stub.Classify.future(asked, timeout=_PATIENCE))
        call.add_done_callback(partial(record, sent))
    wait_until(lambda: not waiting)
    return outcomes


def _http_load(server: Server, image: bytes, rate: float, seconds: float) -> Outcomes:
    outcomes: Outcomes = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        body, log = Path(folder, "body"), Path(folder, "log")
        body.write_bytes(image)
        # A connection whose request is in the queue sends nothing, so the others make up for it.
        each = rate / (_CONNECTIONS - MAX_QUEUED_REQUESTS)
        options = [f"--clients={_CONNECTIONS}", f"--rps={each}", f"--duration={seconds:.0f}"]
        files = [f"--data={body}", f"--log-file={log}"]
        command = ["h2load", "--h1", *options, *files, f"{server.url}/v1/classify"]
        subprocess.run(command, check=True, capture_output=True, timeout=seconds + _PATIENCE)
        for _, status, micros in map(str.split, log.read_text().splitlines()):
            outcomes[status].append(int(micros) / 1e6)
    return outcomes
