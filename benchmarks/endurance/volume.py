"""Very many images, good and bad."""

import random
import time
from collections import Counter
from collections.abc import Iterator
from functools import partial

from benchmarks.endurance import rig
from inkdigit import Client
from inkdigit_proto.v1 import inkdigit_pb2 as pb
from tests.engine.decode.files import EVERY_FORM

_REQUEST_IMAGES = 250


def million(scale: float) -> str:
    count, images = round(10**6 * scale), rig.tiles()

    def is_bad(number: int) -> bool:
        return number % 100 == 99

    def image(number: int) -> pb.Image:
        content = images[number % len(images)]
        return pb.Image(id=str(number), content=content[:60] if is_bad(number) else content)

    def is_right(number: int, result: pb.Result) -> bool:
        label = "" if is_bad(number) else str(number % 10)
        is_error = result.status == pb.STATUS_ERROR
        return (result.id, result.label, is_error) == (str(number), label, is_bad(number))

    requests = (
        pb.ClassifyRequest(images=map(image, range(start, min(count, start + _REQUEST_IMAGES))))
        for start in range(0, count, _REQUEST_IMAGES)
    )
    with rig.pinned_server() as server, rig.repeating(partial(rig.weigh, server), 0.25) as mib:
        start = time.perf_counter()
        replies = rig.stub_for(server).ClassifyStream(requests, timeout=60 + count / 500)
        results = (result for reply in replies for result in reply.results)
        rights = Counter(is_right(number, result) for number, result in enumerate(results))
        seconds = time.perf_counter() - start
    warm = mib[len(mib) // 5]
    return rig.verdict(
        f"{rights[True]:,} of {count:,} had their own result, in {seconds:.0f} s. "
        f"Memory: {warm:.0f} MiB after a fifth, {mib[-1]:.0f} at the end.",
        each_has_its_own_result_once=rights == {True: count},
        memory_is_flat=mib[-1] < warm + rig.FLAT_MIB,
    )


def damaged(scale: float) -> str:
    count = round(10_000 * scale)
    with rig.pinned_server() as server, Client(server.address) as client:
        start = time.perf_counter()
        statuses = Counter(str(result.status) for result in client.classify(_damaged(count)))
        seconds = time.perf_counter() - start
        lost = server.log.count("WARNING Worker ")
    return rig.verdict(
        f"{count:,} files in {len(EVERY_FORM)} forms, in {seconds:.0f} s: {dict(statuses)}. "
        f"{lost} workers crashed or hung.",
        each_has_a_result=statuses.total() == count,
        no_crash_or_hang=not lost,
    )


def _damaged(count: int) -> Iterator[bytes]:
    rng, files = random.Random(0), list(EVERY_FORM.values())
    for number in range(count):
        data = bytearray(files[number % len(files)])
        for _ in range(rng.choice([1, 1, 2, 8])):
            # Half of the damage is to the header, where it does the most.
            at = rng.randrange(min(len(data), rng.choice([128, len(data)])) or 1)
            size = rng.choice([1, 2, 4, 64])
            removed, inserted = rng.choice(
                [
                    (size, rng.randbytes(size)),
                    (size, b"\xff" * size),
                    (size, bytes(size)),
                    (size, b""),
                    (0, rng.randbytes(size)),
                    (len(data), b""),
                ]
            )
            data[at : at + removed] = inserted
        yield bytes(data)
