"""From the server's messages to the engine's types."""

from inkdigit_engine.result import Box, Candidate, Cause, Failure, ModelInfo, Result, Status
from inkdigit_engine.work.listing import Limits, ModelList
from inkdigit_proto.v1 import inkdigit_pb2 as pb

_STATUSES = {pb.Status.Value(f"STATUS_{status.name}"): status for status in Status}
_CAUSES = {pb.Cause.Value(f"CAUSE_{cause.name}"): cause for cause in Cause}


def to_results(reply: pb.ClassifyResponse) -> list[Result]:
    return [_result(result) for result in reply.results]


def to_model_list(reply: pb.ListModelsResponse) -> ModelList:
    models = tuple(
        ModelInfo(m.name, m.version, tuple(m.labels), m.calibrated, m.description)
        for m in reply.models
    )
    limits = Limits(*(getattr(reply.limits, name) for name in Limits.__struct_fields__))
    return ModelList(models, reply.default_model, reply.workers, limits)


def _result(result: pb.Result) -> Result:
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
