"""Starts the contestants, puts each under the same loads in turn, and checks every answer."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import click
import numpy as np
import uvloop
from msgspec import Struct

from benchmarks.peers.contestants import Contestant, Form, Running, running
from benchmarks.peers.faces import Face
from benchmarks.peers.hosted.readers import ENGINE, load_reader
from benchmarks.peers.images import Images
from benchmarks.peers.load import Run, apply_load
from benchmarks.peers.rows import Work
from benchmarks.peers.wires import WireError
from benchmarks.processes import cpu_seconds, on_cores, resident_mib, two_cores

_WARM_UP_SHARE = 0.15
_START_SECONDS = 20


class Timing(Struct):
    repeat: int
    work: str
    contestant: str
    form: Form
    face: str
    protocol: str
    images_per_second: float
    p50_ms: float
    p99_ms: float
    right: int | None
    """How many of the set's images got their true digit."""
    images: int
    resident_mib: float
    generator_busy: float
    server_busy: float
    """The share of its core that the server got and used. Low under a full load, it shows noise."""


class Start(Struct):
    repeat: int
    contestant: str
    seconds: float
    resident_mib: float


class Figures(Struct):
    method: dict[str, object]
    starts: list[Start]
    timings: list[Timing]


@dataclass(frozen=True)
class Material:
    images: Images
    answers: Mapping[Form, list[int]]
    """What each form's reader says when it is called directly. A server must say the same."""


def material(images: Images, network: str) -> Material:
    ours, usual = (load_reader(name)(images.contents) for name in (ENGINE, network))
    return Material(images, {Form.OURS: ours, Form.HOSTING: ours, Form.USUAL: usual})


def measure_once(
    repeat: int,
    field: Sequence[Contestant],
    heats: Mapping[Work, Sequence[tuple[str, Face]]],
    materials: Mapping[str, Material],
    seconds: float,
    cache: Path,
) -> tuple[list[Start], list[Timing]]:
    """All stay up, idle but for one, so that those compared are timed within seconds."""
    server_core, load_core = two_cores()
    servers, starts, timings = {}, [], []
    with ExitStack() as stack, on_cores(load_core):
        for contestant in field:
            server = stack.enter_context(running(contestant, cache, server_core))
            waited = first_answer(server, materials["tiles"].images.contents[0])
            starts.append(Start(repeat, contestant.name, waited, resident_mib(server.process.pid)))
            servers[contestant.name] = server
        for work, entries in heats.items():
            click.echo(f"Repeat {repeat + 1}: {work.title}", err=True)
            # The order turns round, so that a drift in the machine's speed favours nobody.
            for name, face in entries[:: -1 if repeat % 2 else 1]:
                given = materials[work.images]
                timings.append(timed(repeat, servers[name], face, work, given, seconds))
    return starts, timings


def first_answer(server: Running, image: bytes) -> float:
    """Return the seconds from the server's launch until it has answered."""
    face = server.contestant.faces[0]
    requests = [face.request([image])]

    async def poll() -> float:
        while server.process.poll() is None and waited() < _START_SECONDS:
            try:
                await apply_load(face.wire, server.port(face), face.path, requests, 1, 0)
                return waited()
            except (OSError, WireError):
                await asyncio.sleep(0.005)
        raise click.ClickException(f"{server.contestant.name} did not start:\n{server.log()}")

    def waited() -> float:
        return time.perf_counter() - server.started

    return uvloop.run(poll())


def timed(
    repeat: int, server: Running, face: Face, work: Work, given: Material, seconds: float
) -> Timing:
    contestant, size, contents = server.contestant, work.per_request, given.images.contents
    requests = [face.request(contents[at : at + size]) for at in range(0, len(contents), size)]
    load = partial(apply_load, face.wire, server.port(face), face.path, requests, work.in_flight)
    try:
        uvloop.run(load(seconds * _WARM_UP_SHARE))
        before = cpu_seconds(server.process.pid)
        run = uvloop.run(load(seconds, len(requests)))
        busy = (cpu_seconds(server.process.pid) - before) / run.seconds
        expected = given.answers.get(contestant.form)
        if expected:
            check(run, face, expected, size)
    except (OSError, WireError) as error:
        where = f"{contestant.name}, {face.name}, {work.title}"
        raise click.ClickException(f"{where}: {error!r}\n{server.log()}") from None
    served = sum(min(size, len(contents) - index * size) for index, _ in run.replies)
    p50, p99 = (1000 * np.percentile(run.latencies, [50, 99])).tolist()
    right = int(np.equal(expected, given.images.digits).sum()) if expected else None
    return Timing(
        *(repeat, work.name, contestant.name, contestant.form, face.name, face.protocol),
        *(served / run.seconds, p50, p99, right, len(contents)),
        *(resident_mib(server.process.pid), run.busy, busy),
    )


def check(run: Run, face: Face, expected: Sequence[int], per_request: int) -> None:
    for index, reply in set(run.replies):
        wanted = expected[index * per_request : (index + 1) * per_request]
        if (digits := face.digits(reply)) != wanted:
            raise WireError(f"request {index} was answered with {digits}, not {wanted}")
