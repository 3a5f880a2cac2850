"""The program of a worker process: answers its parent's orders until the parent is gone."""

import gc
import os
import signal
import threading
import time
from contextlib import suppress
from typing import IO, Any

from inkdigit_engine.shell.environment import silence_decoders


def main() -> None:
    # A service manager signals every process at once, while the parent still has work to finish.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    silence_decoders()
    gc.disable()
    threading.Thread(target=_die_with_parent, args=[os.getppid()], daemon=True).start()
    with (
        suppress(EOFError, BrokenPipeError),
        os.fdopen(0, "rb") as orders,
        os.fdopen(os.dup(1), "wb") as replies,
    ):
        # Whatever a library prints must not land among the replies.
        os.dup2(2, 1)
        _serve(orders, replies)


def _serve(orders: IO[bytes], replies: IO[bytes]) -> None:
    import msgspec

    from inkdigit_engine.classifier import Classifier
    from inkdigit_engine.reading.line_model import LineModel
    from inkdigit_engine.reading.reader import Reader
    from inkdigit_engine.work.inspection import inspect
    from inkdigit_engine.work.orders import Inspect, Order, receive, send
    from inkdigit_engine.work.task import Task

    decoder = msgspec.msgpack.Decoder(Order | Inspect)
    slots: dict[int, Any] = {}

    def answer(order: Order | Inspect) -> Any:
        if isinstance(order, Inspect):
            return inspect(order.file, order.trial)
        if order.keep is not None:
            for slot in slots.keys() - order.keep:
                del slots[slot]
        for slot, file in order.load.items():
            kind = LineModel if slot == order.lines else Classifier
            slots[slot] = kind(file.content, file.name)
        reader = Reader(
            slots[order.characters], None if order.lines is None else slots[order.lines]
        )
        task: Task[Any] = Task(reader, order.question)
        return task.run(order.items)

    # The libraries' objects live for good, and need not be searched for garbage.
    gc.freeze()
    gc.enable()
    send(replies, receive(orders))
    while True:
        send(replies, msgspec.msgpack.encode(answer(decoder.decode(receive(orders)))))


def _die_with_parent(parent: int) -> None:
    # The closed pipe alone goes unseen during a long image, or if a fork still holds it open.
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(0)


if __name__ == "__main__":
    main()
