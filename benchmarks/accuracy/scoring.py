"""Runs a reader on samples, and counts."""

import os
import time
from collections.abc import Sequence
from dataclasses import dataclass

from benchmarks.accuracy.readers import Read
from benchmarks.accuracy.sets import Sample
from inkdigit_training.evaluation import Share, share_of


@dataclass(frozen=True)
class Score:
    right: Share
    sure: Share
    sure_but_wrong: int
    seconds: float
    """Of CPU time an image, from its bytes to the answer."""


def score(read: Read, samples: Sequence[Sample]) -> Score:
    images = [sample.image for sample in samples]
    start = _cpu_time()
    answers = read(images)
    seconds = (_cpu_time() - start) / len(samples)
    right = [a.digits == sample.digits for a, sample in zip(answers, samples, strict=True)]
    sure = [ok for ok, answer in zip(right, answers, strict=True) if answer.sure]
    return Score(
        share_of(sum(right), len(right)),
        share_of(len(sure), len(right)),
        sure.count(False),
        seconds,
    )


def _cpu_time() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system
