"""The settings of a request, from its query string."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import parse_qs

from inkdigit_engine.reading_result import ROTATIONS, ReadOptions
from inkdigit_engine.shell.digits import parse_digits
from inkdigit_engine.shell.regions import FORM, parse_region, parse_table
from inkdigit_engine.work.questions import Classify, Explain, Question, Read
from inkdigit_server.errors import InvalidRequestError

Values = dict[str, list[str]]


@dataclass(frozen=True, eq=False)
class Query:
    schemas: dict[str, dict[str, Any]]
    """The JSON Schema of each parameter."""
    question: Callable[[Values], Question[Any]]


class Asked(NamedTuple):
    model: str
    version: str
    question: Question[Any]


@lru_cache(64)
def parse_query(query: Query, text: bytes) -> Asked:
    """Cached, since a client sends the same settings with every image."""
    values = parse_qs(text.decode(errors="replace"), keep_blank_values=True)
    try:
        # A misspelt `model` must not quietly give the default model's answers.
        if unknown := values.keys() - query.schemas.keys():
            known = ", ".join(query.schemas)
            raise ValueError(f"There is no setting {min(unknown)[:100]!r}. The settings: {known}.")
        return Asked(_one(values, "model"), _one(values, "version"), query.question(values))
    except ValueError as error:
        raise InvalidRequestError(str(error)) from None


def _one(values: Values, name: str) -> str:
    value, *others = values.get(name, [""])
    if others:
        raise ValueError(f"{name} is given more than once. Give one.")
    return value


def _count(values: Values, name: str) -> int | None:
    text = _one(values, name)
    if text and not (text.isdecimal() and len(text) < 10):
        raise ValueError(f"{name} must be a whole number of up to 9 digits, not {text[:100]!r}.")
    return int(text) if text else None


def _read(values: Values) -> Read:
    digits = _one(values, "digits")
    regions = tuple(map(parse_region, filter(None, values.get("region", ()))))
    rotate, table = _count(values, "rotate"), parse_table(_one(values, "table") or "")
    return Read(ReadOptions(parse_digits(digits) if digits else None, regions, rotate, table))


_MODEL: dict[str, dict[str, Any]] = {
    "model": {"type": "string", "description": "A name from /v1/models. Else the default model."},
    "version": {"type": "string", "description": "Fail unless this version of it can answer."},
}
_RUNNERS_UP = {
    "type": "integer",
    "minimum": 0,
    "description": "How many of the next most likely labels to give.",
}
_READING: dict[str, dict[str, Any]] = {
    "digits": {"type": "string", "description": "How many digits a number has: `6`, or `4-6`."},
    "region": {
        "type": "array",
        "items": {"type": "string"},
        "description": f"Read only these boxes of each page: `{FORM}`.",
    },
    "table": {
        "type": "string",
        "description": "Read a ruled table with these columns: `roll,,mark` leaves out the second.",
    },
    "rotate": {
        "type": "integer",
        "enum": ROTATIONS,
        "description": "Degrees clockwise that turn the pages upright. Else it is worked out.",
    },
}

CLASSIFY = Query(
    _MODEL | {"runners_up": _RUNNERS_UP}, lambda values: Classify(_count(values, "runners_up") or 0)
)
READ = Query(_MODEL | _READING, _read)
EXPLAIN = Query(_MODEL, lambda values: Explain())
