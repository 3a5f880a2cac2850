"""From a dataset to a model file, with defaults that need no tuning."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import torch
from msgspec import structs

from inkdigit_engine.decision import Choice, decide
from inkdigit_engine.model_file import Calibration, ModelSpec
from inkdigit_engine.result import Status
from inkdigit_training.calibration import ENOUGH_IMAGES, calibrate
from inkdigit_training.courses import Course, course_on, schedule_for, with_rehearsal
from inkdigit_training.datasets import Dataset, Skipped, examples_for, prepared, split
from inkdigit_training.errors import DataError, NetworkError
from inkdigit_training.examples import Examples
from inkdigit_training.export import check_model_path, export
from inkdigit_training.fitting import Epoch, Schedule, fingerprint, fit, predict
from inkdigit_training.objective import SameLogits
from inkdigit_training.students import Student, new_student, student_from

WORK_SUFFIX = ".training"
_ADVISED_A_LABEL = 5
_HELD_SHARE = 0.2
_MOST_HELD = 5000
# With fewer images a label, those held back are worth learning once they have been measured.
_PLENTY_A_LABEL = 100


@dataclass(frozen=True)
class Tally:
    """How a model did on images that it had not been fitted to."""

    images: int
    right: int
    sure: int
    sure_and_wrong: int


@dataclass(frozen=True)
class Outcome:
    spec: ModelSpec
    history: list[Epoch]
    tallies: dict[str, Tally] = field(default_factory=dict)
    """For `validation`, and for `test` if the dataset has such a split."""
    skipped: tuple[Skipped, ...] = ()
    notes: tuple[str, ...] = ()
    checkpoint: Path | None = None


def train(
    dataset: Dataset,
    output: Path,
    *,
    network: str | None = None,
    base: str | None = None,
    epochs: int | None = None,
    seed: int = 0,
    description: str = "",
    overwrite: bool = False,
    keep_checkpoint: bool = False,
    on_step: Callable[[str], None] = lambda step: None,
    on_epoch: Callable[[Epoch], None] = lambda epoch: None,
) -> Outcome:
    """Train `network`, or fine-tune the model `base`, and write it to `output`.

    The same call goes on where an interrupted one stopped.
    """
    check_model_path(output, overwrite)
    on_step(f"Reading {len(dataset.samples):,} images")
    readable = prepared(dataset)
    torch.manual_seed(seed)
    student = _student(readable, network, base)
    training, validation = _parts(readable, student.spec, seed)
    origin = f"Fine-tuned from {student.teacher.info.name}" if student.teacher else "Trained"
    # Checkpoints hold this, and can be exported: a teacher's calibration is not theirs.
    spec = structs.replace(
        student.spec,
        calibration=None,
        description=f"{origin} on {len(training) + len(validation):,} images",
        sources=tuple(dict.fromkeys(student.spec.sources + dataset.sources)),
    )
    on_step(f"Labels: {' '.join(spec.labels)}")
    on_step(f"Training on {len(training):,} images, and validating on {len(validation):,}")

    on_step("Preparing the tiles")
    rng = np.random.default_rng(seed)
    course = with_rehearsal(student, course_on(student, training, 1, rng), rng)
    unseen = course_on(student, validation, _HELD_SHARE, rng)
    schedule = schedule_for(student)
    schedule = replace(schedule, epochs=epochs or schedule.epochs, seed=seed)

    def teach(course: Course, held: Examples | None, schedule: Schedule) -> list[Epoch]:
        # Named for its run, so that a slip in one option doesn't cost another run its progress.
        run = fingerprint(student.network, course.examples, course.logits, (schedule, spec))
        checkpoints.append(work_folder(output) / f"{run[:12]}.pt")
        if checkpoints[-1].exists():
            on_step(f"Resuming from {checkpoints[-1]}")
        return fit(
            student.network,
            course.examples,
            held,
            schedule,
            wanted=spec.input,
            soft_targets=course.logits,
            objective=SameLogits() if student.teacher else None,
            checkpoint=checkpoints[-1],
            spec=spec,
            on_epoch=on_epoch,
        )

    checkpoints: list[Path] = []
    history = teach(course, validation, schedule)
    spec = structs.replace(spec, calibration=_calibration(student, validation, unseen.examples))
    tallies = {"validation": _tally(student, spec, validation)}
    if len(training) < _PLENTY_A_LABEL * len(np.unique(training.targets)):
        on_step("Learning the validation images too")
        teach(course + unseen, None, replace(schedule, epochs=-(-schedule.epochs // 2)))
    if test := examples_for(dataset.test, spec.input, spec.labels):
        tallies["test"] = _tally(student, spec, test)

    on_step("Exporting")
    spec = structs.replace(
        spec,
        description=description or spec.description,
        figures={f"{name} accuracy": one.right / one.images for name, one in tallies.items()},
    )
    check_model_path(output, overwrite)
    export(student.network, spec, rng.permutation(unseen.examples.tiles), output)
    kept = checkpoints.pop() if keep_checkpoint else None
    for path in checkpoints:
        path.unlink(missing_ok=True)
    remove_if_empty(work_folder(output))
    notes = tuple(_notes(readable, len(validation)))
    return Outcome(spec, history, tallies, readable.skipped, notes, kept)


def work_folder(output: Path) -> Path:
    """Return where the training of `output` keeps its progress."""
    return output.with_suffix(WORK_SUFFIX)


def remove_if_empty(folder: Path) -> None:
    with suppress(OSError):  # It holds the progress of another run.
        folder.rmdir()


def _student(dataset: Dataset, network: str | None, base: str | None) -> Student:
    if not dataset.samples:
        raise DataError(f"{dataset.name}: none of its images can be read.")
    labels = replace(dataset, test=()).labels
    if base is None:
        return new_student(network, labels, len(dataset.samples))
    if network is not None:
        raise NetworkError("A fine-tuned model keeps its network. Leave out --network or --from.")
    return student_from(base, labels)


def _parts(readable: Dataset, spec: ModelSpec, seed: int) -> tuple[Examples, Examples]:
    parts = split(readable, min(_HELD_SHARE, _MOST_HELD / len(readable.samples)), seed)
    training, validation = (examples_for(part, spec.input, spec.labels) for part in parts)
    if not training or not validation:
        raise DataError(
            f"{readable.name}: too few different images are left to train on some and check on "
            f"others. Give at least {_ADVISED_A_LABEL} of each label."
        )
    return training, validation


def _calibration(student: Student, validation: Examples, unseen: Examples) -> Calibration:
    spec, inherited = student.spec, student.spec.calibration
    # Variants stand in for the other hands that a few images lack. A teacher has seen real ones.
    examples = validation if inherited or len(validation) >= ENOUGH_IMAGES else unseen
    own = calibrate(
        predict(student.network, examples.tiles, spec.input),
        examples.targets,
        len(spec.labels),
        images=len(validation),
        temperature=inherited.temperature if inherited else None,
    )
    return structs.replace(inherited, sure=max(own.sure, inherited.sure)) if inherited else own


def _tally(student: Student, spec: ModelSpec, examples: Examples) -> Tally:
    choices = decide(predict(student.network, examples.tiles, spec.input), spec)
    sure = np.array([choice.status is Status.SURE for choice in choices])
    right = np.array(list(map(Choice.names, choices, examples.targets)))
    return Tally(len(examples), int(right.sum()), int(sure.sum()), int((sure & ~right).sum()))


def _notes(dataset: Dataset, held: int) -> Iterator[str]:
    counts = Counter(sample.label for sample in dataset.samples)
    if scarce := [label for label, count in counts.items() if count < _ADVISED_A_LABEL]:
        yield f"These labels have fewer than {_ADVISED_A_LABEL} images: {' '.join(scarce)}"
    if held < ENOUGH_IMAGES:
        yield f"{held:,} images can't show how often it is wrong, so the model leans to `unsure`."
