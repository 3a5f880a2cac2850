"""Between the API's messages and the engine's types."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from google.protobuf.message import Message
from msgspec.structs import asdict, replace

from inkdigit_engine.explanation import Explanation
from inkdigit_engine.reading_result import MAX_DIGITS, ReadOptions, Region
from inkdigit_engine.result import Cause, Result, Status
from inkdigit_engine.work.listing import ModelList
from inkdigit_engine.work.questions import Classify, Explain, Question, Read
from inkdigit_proto.structs import to_fields
from inkdigit_proto.v1 import inkdigit_pb2 as pb
from inkdigit_server.errors import InvalidRequestError

_STATUSES = {status: pb.Status.Value(f"STATUS_{status.name}") for status in Status}
_CAUSES = {cause: pb.Cause.Value(f"CAUSE_{cause.name}") for cause in Cause}


class Kind(NamedTuple):
    """One kind of request. Each has a `model` and `images`."""

    question: Callable[[Any], Question[Any]]
    response: Callable[[Sequence[str], Sequence[Any]], Message]
    """Makes the response from the images' ids and their answers."""


def _classify_question(request: pb.ClassifyRequest) -> Classify:
    return Classify(request.runners_up)


def _read_question(request: pb.ReadRequest) -> Read:
    least, most = request.min_digits, request.max_digits
    try:
        return Read(
            ReadOptions(
                (least or 1, most or MAX_DIGITS) if least or most else None,
                tuple(Region(r.name, r.left, r.top, r.width, r.height) for r in request.regions),
                request.rotate if request.HasField("rotate") else None,
                tuple(request.table),
            )
        )
    except ValueError as error:
        # Cut short, because it may quote a region's name, and is logged.
        raise InvalidRequestError(str(error)[:1000]) from None


def _read_response(ids: Sequence[str], answers: Sequence[Any]) -> pb.ReadResponse:
    named = zip(ids, answers, strict=True)
    return pb.ReadResponse(results=[to_fields(answer) | {"id": id_} for id_, answer in named])


def _classify_response(ids: Sequence[str], results: Sequence[Result]) -> pb.ClassifyResponse:
    # By hand, since `to_fields` would take longer than classifying the image did.
    response = pb.ClassifyResponse()
    add = response.results.add
    for result, id_ in zip(results, ids, strict=True):
        message = add(
            id=id_,
            status=_STATUSES[result.status],
            label=result.label,
            value=result.value,
            confidence=result.confidence,
            model=result.model,
            model_version=result.model_version,
        )
        if box := result.box:
            to = message.box
            to.left, to.top, to.width, to.height = box.left, box.top, box.width, box.height
        for other in result.runners_up:
            message.runners_up.add(**asdict(other))
        if error := result.error:
            message.error.cause, message.error.message = _CAUSES[error.cause], error.message
    return response


def _explain_response(ids: Sequence[str], answers: Sequence[Explanation]) -> pb.ExplainResponse:
    named = (
        replace(answer, result=replace(answer.result, id=id_))
        for answer, id_ in zip(answers, ids, strict=True)
    )
    return pb.ExplainResponse(explanations=to_fields(tuple(named)))


def list_models_response(listing: ModelList) -> pb.ListModelsResponse:
    return pb.ListModelsResponse(
        models=to_fields(listing.models),
        readers=to_fields(listing.readers),
        default_model=listing.default,
        limits=to_fields(listing.limits),
        workers=listing.workers,
    )


CLASSIFY = Kind(_classify_question, _classify_response)
READ = Kind(_read_question, _read_response)
EXPLAIN = Kind(lambda _: Explain(), _explain_response)
