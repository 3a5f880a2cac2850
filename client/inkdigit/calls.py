"""Which call of the API asks each kind of question, and how its reply is read."""

from collections.abc import Callable
from typing import Any, NamedTuple

from inkdigit.replies import to_results
from inkdigit_engine.explanation import Explanation
from inkdigit_engine.reading_result import Reading
from inkdigit_engine.work.questions import Classify, Explain, Read
from inkdigit_proto.structs import to_fields, to_struct
from inkdigit_proto.v1 import inkdigit_pb2 as pb


class Call(NamedTuple):
    method: str
    request: Callable[[Any], Any]
    """Makes the request from the question. The model and the images are added to it."""
    answers: Callable[[Any], list[Any]]


def _classify_request(question: Classify) -> pb.ClassifyRequest:
    return pb.ClassifyRequest(runners_up=question.runners_up)


def _read_request(question: Read) -> pb.ReadRequest:
    options = question.options
    least, most = options.digits or (0, 0)
    return pb.ReadRequest(
        min_digits=least,
        max_digits=most,
        regions=to_fields(options.regions),
        rotate=options.rotate,
        table=options.table,
    )


def _readings(reply: pb.ReadResponse) -> list[Reading]:
    return [to_struct(result, Reading) for result in reply.results]


def _explanations(reply: pb.ExplainResponse) -> list[Explanation]:
    return [to_struct(each, Explanation) for each in reply.explanations]


CALLS: dict[type, Call] = {
    Classify: Call("Classify", _classify_request, to_results),
    Read: Call("Read", _read_request, _readings),
    Explain: Call("Explain", lambda _: pb.ExplainRequest(), _explanations),
}
