"""The `/v1` routes: a thin face on the core."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Generic, TypeAlias, TypeVar
from urllib.parse import urlencode

from msgspec import Struct
from msgspec.structs import asdict

from inkdigit_engine.explanation import Explanation
from inkdigit_engine.records import DigitRecord, FileReading
from inkdigit_engine.result import Candidate, Result
from inkdigit_engine.work.listing import ModelList
from inkdigit_server.errors import InvalidRequestError
from inkdigit_server.http.bodies import QUICK_BYTES, Part, parts_of, unpack
from inkdigit_server.http.exchange import Pending, Request, Response, Step, json_response
from inkdigit_server.http.queries import CLASSIFY, EXPLAIN, READ, Query, parse_query
from inkdigit_server.http.routes import Route
from inkdigit_server.monitoring.origin import Origin
from inkdigit_server.service import Service

FACE = "http"

Record = TypeVar("Record")
Reply: TypeAlias = Callable[[Request, Sequence[str], list[Any]], Response]
"""Makes the response from the images' names and their answers."""

_HTML = (
    b"content-type: text/html; charset=utf-8\r\n"
    b"content-security-policy: default-src 'none'; style-src 'unsafe-inline'; img-src data:\r\n"
)
_ONE_LINE = re.compile(rb"[^\x00-\x1f]{1,1000}")
_NO_IMAGE = "The request has no image. Send one as the body, or several as multipart/form-data."


class Results(Struct, Generic[Record]):
    """One for each image, in the order of the request."""

    results: list[Record]


class Classified(DigitRecord, gc=False):
    """The answer for one image. Only `sure` and `unsure` carry a label and a confidence."""

    runners_up: tuple[Candidate, ...] = ()


class Explained(Explanation, frozen=True):
    """The stages that the image reached: an error has none, and a blank no network."""

    result: Classified  # type: ignore[assignment]


def _classified(result: Result, path: str) -> Classified:
    record = Classified.of(result, path)
    record.runners_up = result.runners_up
    return record


def _explained(explanation: Explanation, path: str) -> Explained:
    fields = asdict(explanation)
    fields["result"] = _classified(explanation.result, path)
    return Explained(**fields)


def _json_reply(record: Callable[[Any, str], Any]) -> Reply:
    return lambda _, paths, answers: json_response(Results(list(map(record, answers, paths))))


def _explain_reply(request: Request, paths: Sequence[str], answers: list[Explanation]) -> Response:
    if len(answers) > 1 or not request.headers.get(b"accept", b"").startswith(b"text/html"):
        return _json_reply(_explained)(request, paths, answers)
    from inkdigit_engine.shell.explanation_page import page_of

    return Response(page_of(answers[0], paths[0] or "image").encode(), headers=_HTML)


def _is_stray_text(part: Part) -> bool:
    """A misspelt `model` must be refused, and not be taken for an image that is broken."""
    return part.name != "image" and _ONE_LINE.fullmatch(part.content) is not None


class _Call:
    def __init__(self, service: Service, query: Query, reply: Reply) -> None:
        self._service, self._query, self._reply = service, query, reply

    def answer(self, request: Request) -> Step:
        # Any other type means one image: curl calls every body a form unless told otherwise.
        kind = request.headers.get(b"content-type", b"")
        if kind[:10].lower() == b"multipart/":
            split = partial(parts_of, kind, check_count=self._service.check_count)
            return unpack(self._service, request, split, partial(self._ask_form, request))
        if b"content-encoding" in request.headers:
            return unpack(self._service, request, bytes, partial(self._ask_one, request))
        return self._ask_one(request, request.body)

    def _ask_one(self, request: Request, image: bytes) -> Step:
        return self._ask(request, request.query, [image] if image else [], ("",))

    def _ask_form(self, request: Request, parts: list[Part]) -> Step:
        settings: list[Part] = []
        files: list[Part] = []
        for part in parts:
            is_setting = part.filename is None and (
                part.name in self._query.schemas or _is_stray_text(part)
            )
            (settings if is_setting else files).append(part)
        if sum(len(part.content) for part in settings) > QUICK_BYTES:
            raise InvalidRequestError(f"The form's settings are over {QUICK_BYTES:,} bytes.")
        more = urlencode([(part.name, part.content) for part in settings]).encode()
        images, paths = [file.content for file in files], [file.filename or "" for file in files]
        return self._ask(request, request.query + b"&" + more, images, paths)

    def _ask(
        self, request: Request, query: bytes, images: list[bytes], paths: Sequence[str]
    ) -> Step:
        model, version, question = parse_query(self._query, query)
        if not images:
            raise InvalidRequestError(_NO_IMAGE)
        return Pending(
            self._service.ask(images, model, question, Origin(FACE, request.id), version=version),
            partial(self._reply, request, paths),
        )


def routes(service: Service) -> list[Route]:
    def call(path: str, query: Query, reply: Reply, kind: Any, summary: str) -> Route:
        answer = _Call(service, query, reply).answer
        return Route("POST", path, answer, summary, kind, bytes, query.schemas)

    def models(request: Request) -> Response:
        return json_response(service.listing)

    classified, read = _json_reply(_classified), _json_reply(FileReading.of)
    return [
        call("/v1/classify", CLASSIFY, classified, Results[Classified], "Classify characters"),
        call("/v1/read", READ, read, Results[FileReading], "Read the numbers on pages"),
        call("/v1/explain", EXPLAIN, _explain_reply, Results[Explained], "Draw every step"),
        Route("GET", "/v1/models", models, "List the models and the limits", ModelList),
    ]
