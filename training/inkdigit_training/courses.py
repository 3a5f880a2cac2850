"""What a student is taught from some examples, and at what pace."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from inkdigit_engine.decision import softmax
from inkdigit_training.examples import Examples, joined
from inkdigit_training.fitting import Schedule
from inkdigit_training.jitter import Jitter
from inkdigit_training.lessons import repeated, varied
from inkdigit_training.rehearsal import rehearsal
from inkdigit_training.students import Student, can_be_redrawn

_TILES_A_LABEL = 900
_LEAST_TILES = 4000
_MOST_TILES = 150_000
# Fine-tuning draws this share as many tiles, and rehearses this many for each of them.
_TUNING_SHARE = 0.25
_REHEARSED = 3
_SMOOTHING = 0.002


@dataclass(frozen=True)
class Course:
    examples: Examples
    soft_targets: NDArray[np.float32] | None = None


def schedule_for(student: Student) -> Schedule:
    if student.teacher is None:
        return student.schedule or Schedule(4, 128, smoothing=_SMOOTHING, augment=Jitter())
    adds_labels = student.spec.labels != student.teacher.spec.labels
    # No jitter: the teacher's answers are for the tiles as they are.
    return Schedule(
        epochs=4 if adds_labels else 2,
        batch_size=64,
        learning_rate=0.001 if adds_labels else 0.0002,
        optimiser="adam",
        weight_decay=0,
        smoothing=0,
        frozen_statistics=True,
    )


def lesson_for(student: Student, examples: Examples, share: float, rng: Generator) -> Examples:
    """Return the examples and variants of them, as that share of a full lesson."""
    spec = student.spec
    full = max(_TILES_A_LABEL * len(np.unique(examples.targets)), _LEAST_TILES)
    share *= _TUNING_SHARE if student.teacher else 1
    count = min(max(round(share * full), len(examples)), _MOST_TILES)
    if student.schedule or not can_be_redrawn(spec.input):
        return repeated(examples, count)
    # What is none of a teacher's labels comes with the rehearsal.
    none = None if student.teacher else len(spec.labels)
    return varied(examples, count, spec.input, none, rng)


def course_for(student: Student, lesson: Examples, rng: Generator) -> Course:
    """Return the lesson, with a rehearsal of the teacher's answers if there is a teacher."""
    if student.teacher is None:
        return Course(lesson)
    old = student.teacher.spec.labels
    added = student.spec.labels[len(old) :]
    full = max(_REHEARSED * _TUNING_SHARE * _TILES_A_LABEL * len(old), len(lesson))
    tiles = rehearsal(student.teacher, added, min(round(full), _MOST_TILES), rng)
    taught = np.insert(softmax(student.teacher.logits(tiles)), [len(old)] * len(added), 0, axis=1)
    return extended(
        Course(Examples(tiles, taught.argmax(axis=1)), taught.astype(np.float32)), lesson
    )


def extended(course: Course, lesson: Examples) -> Course:
    examples = joined([lesson, course.examples])
    if course.soft_targets is None:
        return Course(examples)
    given = _as_probabilities(lesson, course.soft_targets.shape[1])
    return Course(examples, np.concatenate([given, course.soft_targets], dtype=np.float32))


def _as_probabilities(examples: Examples, classes: int) -> NDArray[np.float64]:
    return np.eye(classes)[examples.targets] * (1 - _SMOOTHING) + _SMOOTHING / classes
