"""Hands work to the one thread that serves a protocol."""

import logging
from collections import deque
from collections.abc import Callable

log = logging.getLogger(__name__)


class Inbox:
    """The answers of a batch share one wake-up."""

    def __init__(self) -> None:
        self._functions: deque[Callable[[], None]] = deque()
        self._woken = False

    def post(
        self, function: Callable[[], None], wake: Callable[[Callable[[], None]], object]
    ) -> None:
        """Safe from any thread. `wake` must have the serving thread call its argument."""
        self._functions.append(function)
        if not self._woken:
            self._woken = True
            wake(self._run)

    def _run(self) -> None:
        self._woken = False
        while self._functions:
            try:
                self._functions.popleft()()
            except Exception:
                # Nothing may wake the thread again for those behind it.
                log.exception("Sending an answer failed.")
