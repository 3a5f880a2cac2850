"""A run's answers from a cluster."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from inkdigit.cli.options import Job
from inkdigit.cli.sources import Sources
from inkdigit.cluster.session import LOCAL, joined
from inkdigit.versions import check_version, name_and_version
from inkdigit_engine.result import ModelInfo
from inkdigit_engine.shell.environment import MODEL_VARIABLE
from inkdigit_engine.work.questions import Question


@contextmanager
def cluster_answers(
    job: Job,
    model: ModelInfo,
    question: Question[Any],
    sources: Sources,
    count: int,
) -> Iterator[Callable[[Iterable[str]], Iterator[Any]]]:
    """Yield a function from `count` paths to their answers."""
    from inkdigit_engine.catalog import Catalog

    name, _ = name_and_version(job.model or os.environ.get(MODEL_VARIABLE, ""))
    files = Catalog(job.models).open(name, question.needs_lines)
    check_version(files.info, model.version)
    with joined(job.ray or LOCAL, job.workers), ExitStack() as stack:
        from inkdigit.cluster.node import Assignment
        from inkdigit.cluster.scoring import answers, shipped

        assignment = Assignment(shipped(files), question, sources.stores, sources.folders())
        yield lambda paths: stack.enter_context(
            closing(answers(paths, count, assignment, job.workers))
        )
