"""The server's log, as text or as JSON Lines. No image, file name or token is ever passed to it."""

import logging
import time
from datetime import UTC, datetime
from typing import Any

import msgspec

from inkdigit_server.monitoring.origin import Origin

log = logging.getLogger("inkdigit_server.requests")

_REFUSALS_A_SECOND = 10


def configure(log_format: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Json() if log_format == "json" else _Text())
    logging.basicConfig(level=logging.INFO, handlers=[handler], force=True)
    logging.captureWarnings(True)


class RequestLog:
    def __init__(self, everything: bool) -> None:
        self.everything = everything
        self._second = self._refusals = 0

    def write(self, origin: Origin, outcome: str, message: str, **fields: Any) -> None:
        fields = {"request_id": origin.request_id, "face": origin.face, "outcome": outcome} | fields
        log.info("%s", message, extra={"fields": fields})

    def refusal(self, origin: Origin, outcome: str, message: str) -> None:
        """Logs a sample, or an overloaded server would spend its time on saying so."""
        if (second := int(time.monotonic())) != self._second:
            self._second, self._refusals = second, 0
        self._refusals += 1
        if self.everything or self._refusals <= _REFUSALS_A_SECOND:
            self.write(origin, outcome, f"Refused: {message}")


class _Text(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        fields = (f" {name}={value}" for name, value in getattr(record, "fields", {}).items())
        line = f"{self.formatTime(record)} {record.levelname} {record.message}{''.join(fields)}"
        # A message may quote a caller, who must not be able to forge a line.
        return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line)


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "logger": record.name,
            # A file's name need not be valid Unicode.
            "message": record.getMessage().encode(errors="replace").decode(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            entry["exception"] = self.formatException(record.exc_info)
        return msgspec.json.encode(entry).decode()
