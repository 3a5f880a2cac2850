"""Each kind of question through the library, asyncio, gRPC and HTTP."""

import asyncio
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import urllib3

from benchmarks.features.timing import median_ms
from benchmarks.peers.images import tiles
from inkdigit import AsyncClient, Client
from inkdigit_engine.cores import usable_cores
from tests.serving import running_server


class Case(NamedTuple):
    method: str
    model: str
    images: list[bytes]


def rows(data: Path, scratch: Path) -> Iterator[list[str]]:
    yield [
        "Question",
        "Images",
        *(f"{face}, ms" for face in ("Library", "asyncio", "gRPC", "HTTP")),
    ]
    real = data / "evaluate-only"
    cases = [
        Case("classify", "latin", tiles(data).contents[:1000]),
        Case("classify", "burmese", _some(real / "burmese-photos", 200)),
        Case("classify", "closing-radius", tiles(data).contents[:200]),
        Case("read", "latin", _some(real / "cheques", 100)),
        Case("read", "burmese", _some(real / "burmese-rows", 40)),
        Case("explain", "latin", _some(real / "latin-wild", 10)),
    ]
    with (
        running_server(workers=usable_cores()) as server,
        Client() as embedded,
        Client(server.address) as remote,
        asyncio.Runner() as loop,
    ):
        awaited = AsyncClient()
        faces: list[Callable[[Case], list[str]]] = [
            partial(_asked, embedded),
            lambda case: loop.run(_awaited(awaited, case)),
            partial(_asked, remote),
            partial(_posted, server.url),
        ]
        for whole in cases:
            for case in (whole._replace(images=whole.images[::10]), whole):
                expected = _asked(embedded, case)
                times = [f"{median_ms(partial(face, case), expected):,.0f}" for face in faces]
                yield [f"`{case.method}`, `{case.model}`", f"{len(case.images):,}", *times]
        loop.run(awaited.close())


def _some(folder: Path, count: int) -> list[bytes]:
    paths = sorted(folder.glob("*/*.*"))
    return [path.read_bytes() for path in paths[:: len(paths) // count][:count]]


def _asked(client: Client, case: Case) -> list[str]:
    if case.method == "explain":
        return [client.explain(image, model=case.model).result.status for image in case.images]
    return [one.status for one in getattr(client, case.method)(case.images, model=case.model)]


async def _awaited(client: AsyncClient, case: Case) -> list[str]:
    if case.method == "explain":
        return [(await client.explain(one, model=case.model)).result.status for one in case.images]
    return [one.status async for one in getattr(client, case.method)(case.images, model=case.model)]


def _posted(url: str, case: Case) -> list[str]:
    def post(images: list[bytes]) -> Any:
        files = [("image", ("image", image)) for image in images]
        address = f"{url}/v1/{case.method}?model={case.model}"
        return urllib3.request("POST", address, fields=files, timeout=60).json()["results"]

    if case.method == "explain":
        return [post([image])[0]["result"]["status"] for image in case.images]
    return [result["status"] for result in post(case.images)]
