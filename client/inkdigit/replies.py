"""From the server's messages to the engine's types."""

from inkdigit_engine.result import Box, Candidate, Cause, Failure, ModelInfo, Result, Status
from inkdigit_engine.work.listing import Limits, ModelList
from inkdigit_proto.structs import to_struct
from inkdigit_proto.v1 import inkdigit_pb2 as pb

_STATUSES = {pb.Status.Value(f"STATUS_{status.name}"): status for status in Status}
_CAUSES = {pb.Cause.Value(f"CAUSE_{cause.name}"): cause for cause in Cause}


def to_results(reply: pb.ClassifyResponse) -> list[Result]:
    return [_result(result) for result in reply.results]


def to_model_list(reply: pb.ListModelsResponse) -> ModelList:
    models = tuple(to_struct(info, ModelInfo) for info in reply.models)
    readers = tuple(to_struct(info, ModelInfo) for info in reply.readers)
    limits = to_struct(reply.limits, Limits)
    return ModelList(models, reply.default_model, reply.workers, limits, readers)


def _result(result: pb.Result) -> Result:
    # By hand, since `to_struct` would take longer than classifying the image did.
    has = result.HasField
    labelled, box, others = has("label"), result.box, result.runners_up
    return Result(
        _STATUSES[result.status],
        result.label if labelled else None,
        result.value if has("value") else None,
        result.confidence if labelled else None,
        tuple(map(_candidate, others)) if others else (),
        Box(box.left, box.top, box.width, box.height) if has("box") else None,
        result.model,
        result.model_version,
        _failure(result.error) if has("error") else None,
        result.id,
    )


def _candidate(candidate: pb.Candidate) -> Candidate:
    value = candidate.value if candidate.HasField("value") else None
    return Candidate(candidate.label, value, candidate.confidence)


def _failure(failure: pb.Failure) -> Failure:
    # A newer server may know more causes.
    return Failure(_CAUSES.get(failure.cause, Cause.UNREADABLE), failure.message)
