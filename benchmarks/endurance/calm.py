"""What should go unnoticed: swapping models, and standing idle."""

import tempfile
import time
from collections import Counter
from pathlib import Path

from benchmarks.endurance import rig
from benchmarks.processes import family
from tests.server.calls import DIGITS, labels, request
from tests.serving import relabelled_model, wait_until


def swaps(scale: float) -> str:
    count = max(2, round(100 * scale))
    with tempfile.TemporaryDirectory() as folder:

        def swap(number: int) -> None:
            # Written in place, as `cp` does.
            relabelled_model(Path(folder, "mine.onnx"), [f"{number}-{d}" for d in range(10)])

        swap(0)
        with rig.pinned_server("--models", folder) as server:
            stub, asked = rig.stub_for(server), request(*DIGITS, model="mine")

            def call() -> tuple[str, str]:
                reply = stub.Classify(asked, timeout=30)
                number = reply.results[0].label.partition("-")[0]
                rig.verdict(
                    "", one_model_answers=labels(reply) == [f"{number}-{d}" for d in range(10)]
                )
                return number, reply.results[0].model_version

            mib, start = [], time.perf_counter()
            with rig.repeating(call) as first, rig.repeating(call) as second:
                for number in range(1, count + 1):
                    swap(number)
                    wait_until(lambda n=number: first and first[-1][0] == str(n))
                    mib.append(rig.weigh(server))
            seconds = time.perf_counter() - start
    answers, warm = Counter(first + second), mib[count // 5]
    return rig.verdict(
        f"{count} swaps in {seconds:.0f} s, under {answers.total():,} calls, of which none failed. "
        f"Memory, with the process that checks the files: {warm:.0f} MiB after a fifth, "
        f"{mib[-1]:.0f} at the end.",
        each_model_has_one_version=len(answers) == len({v for _, v in answers}) == count + 1,
        memory_is_flat=mib[-1] < warm + rig.FLAT_MIB,
    )


def idle(scale: float) -> str:
    seconds = 30 * scale
    with tempfile.TemporaryDirectory() as folder:
        relabelled_model(Path(folder, "mine.onnx"), "abcdefghij")
        with rig.pinned_server("--models", folder) as server:
            stub = rig.stub_for(server)
            stub.Classify(request(*DIGITS))

            def used() -> float:
                return sum(sum(each.cpu_times()[:2]) for each in family(server.process.pid))

            before = used()
            time.sleep(seconds)
            share, mib = (used() - before) / seconds, rig.weigh(server)
    return rig.verdict(
        f"{share:.2%} of a core over {seconds:g} s, watching a model folder with a client "
        f"connected. Memory: {mib:.0f} MiB.",
        it_uses_under_one_percent=share < 0.01,
    )
