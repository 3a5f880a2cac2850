"""What a student is taught from some examples, and at what pace."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from inkdigit_engine.model_file import Calibration
from inkdigit_engine.page import Pixels
from inkdigit_training.examples import Examples, joined
from inkdigit_training.fitting import Schedule, predict
from inkdigit_training.jitter import Jitter
from inkdigit_training.lessons import repeated, varied
from inkdigit_training.networks.cascade import Cascade
from inkdigit_training.rehearsal import rehearsal
from inkdigit_training.students import Student, can_be_redrawn

USUAL_SCHEDULE = Schedule(4, 128, smoothing=0.002, augment=Jitter(), half_precision=True)

_TILES_A_LABEL = 900
_LEAST_TILES = 4000
_MOST_TILES = 150_000
# A network of the user's may want tiles 200 times the size of ours.
_MOST_BYTES = 2**29
# Fine-tuning draws this share as many tiles of the new images, and this many for each old label.
_TUNING_SHARE = 0.2
_REHEARSED_A_LABEL = 700
# It also varies them less: at full variety a third of one writer's digits became other digits.
_TUNING_VARIETY = 0.35
# The lead, in calibrated logits, that fine-tuning gives to the right label. Enough to be sure.
_LEAD = 8


@dataclass(frozen=True)
class Course:
    examples: Examples
    logits: NDArray[np.float32] | None = None
    """What fine-tuning aims for."""

    def __add__(self, other: "Course") -> "Course":
        examples = joined([self.examples, other.examples])
        if self.logits is None or other.logits is None:
            return Course(examples)
        return Course(examples, np.concatenate([self.logits, other.logits]))


def schedule_for(student: Student) -> Schedule:
    if student.teacher is None:
        # A network of the user's may not bear half precision.
        ours = student.spec.network is not None
        return student.schedule or replace(USUAL_SCHEDULE, half_precision=ours)
    # No jitter: the logits to aim for are those of the tiles as they are.
    return Schedule(
        epochs=4 if student.added else 2,
        batch_size=64,
        learning_rate=0.001 if student.added else 0.0001,
        optimiser="adam",
        weight_decay=0,
        frozen_statistics=True,
    )


def course_on(student: Student, examples: Examples, share: float, rng: Generator) -> Course:
    """Return the examples and variants of them, as that share of a full course."""
    spec, tuning = student.spec, student.teacher is not None
    full = max(_TILES_A_LABEL * len(np.unique(examples.targets)), _LEAST_TILES)
    share *= _TUNING_SHARE if tuning else 1
    count = min(max(round(share * full), len(examples)), _MOST_TILES)
    count = min(count, _MOST_BYTES // examples.tiles[0].nbytes)
    if student.schedule or not can_be_redrawn(spec.input):
        lesson = repeated(examples, count)
    elif tuning:
        lesson = varied(examples, count, spec.input, rng, variety=_TUNING_VARIETY)
    else:
        lesson = varied(examples, count, spec.input, rng, none=len(spec.labels))
    return Course(lesson, _corrected(student, lesson) if tuning else None)


def with_rehearsal(student: Student, course: Course, rng: Generator) -> Course:
    """Add drawings on which a fine-tuned student is to answer just as it does now."""
    if student.teacher is None:
        return course
    count = max(_REHEARSED_A_LABEL * len(student.teacher.spec.labels), len(course.examples))
    tiles = rehearsal(student.teacher, student.added, min(count, _MOST_TILES), rng)
    logits = _answers(student, tiles)
    return course + Course(Examples(tiles, logits.sum(axis=2).argmax(axis=1)), logits)


def _corrected(student: Student, lesson: Examples) -> NDArray[np.float32]:
    """Return the student's logits, changed no more than it takes to make them surely right."""
    logits = _answers(student, lesson.tiles)
    lead = _LEAD * (student.spec.calibration or Calibration()).temperature
    peak = np.maximum(logits.max(axis=1), np.median(logits, axis=1) + lead)
    corrected = np.minimum(logits, peak[:, None] - lead)
    corrected[np.arange(len(lesson)), lesson.targets] = peak
    return np.asarray(corrected, np.float32)


def _answers(student: Student, tiles: Pixels) -> NDArray[np.float32]:
    """Return logits of (tiles, classes, heads)."""
    network = student.network
    heads = (network.quick, network.deep) if isinstance(network, Cascade) else (network,)
    return np.stack([predict(head, tiles, student.spec.input) for head in heads], axis=2)
