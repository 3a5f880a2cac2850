"""Makes a model file of a torch module, a checkpoint, or an ONNX file from elsewhere."""

import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Literal, TypeAlias

import msgspec
import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray
from torch import nn
from torch.nn.modules.utils import consume_prefix_in_state_dict_if_present

from inkdigit_engine.decision import to_logits
from inkdigit_engine.model_file import (
    SPEC_KEY,
    Input,
    ModelSpec,
    Network,
    Output,
    read_metadata,
    read_spec,
)
from inkdigit_engine.page import Pixels
from inkdigit_engine.preprocessing import to_tensor
from inkdigit_training.calibration import calibrate
from inkdigit_training.checkpoints import FORMAT_KEY, load_checkpoint
from inkdigit_training.datasets import Dataset, examples_for, open_dataset
from inkdigit_training.errors import DataError, ExportError, NetworkError
from inkdigit_training.export import (
    CHECKED_TILES,
    check_model_path,
    export,
    write_model,
)
from inkdigit_training.fitting import predict
from inkdigit_training.foreign import declared_input, original_scores, read_onnx
from inkdigit_training.graph_edits import one_at_a_time, whole_batch
from inkdigit_training.misfits import check_columns, check_fit, check_spec
from inkdigit_training.networks import build_network, find_architecture
from inkdigit_training.synthesis import latin_shapes
from inkdigit_training.synthesis.glyphs import draw_shape
from inkdigit_training.synthesis.mixture import Ingredient, pictured, synthesise

Scores: TypeAlias = Literal["logits", "probabilities"]
Scorer: TypeAlias = Callable[[Pixels], NDArray[np.float32]]

_MOST_CALIBRATED_ON = 10_000


@dataclass(frozen=True)
class Statement:
    """What a user says about a model. What is left out is read from the model, if it can be."""

    labels: Sequence[str] = ()
    input: Mapping[str, Any] = field(default_factory=dict)
    """Fields of `Input`."""
    scores: Scores | None = None
    rejects: bool = False
    description: str = ""
    calibration_data: Dataset | str | Path | None = None


def export_module(
    module: nn.Module,
    path: str | Path,
    labels: Sequence[str],
    input: Input = Input(),  # noqa: B008 (it is frozen)
    *,
    scores: Scores | None = None,
    rejects: bool = False,
    description: str = "",
    calibrate: Dataset | str | Path | None = None,
    overwrite: bool = False,
) -> ModelSpec:
    """Write any module that turns a batch of `input` into a score for each of `labels`."""
    check_model_path(Path(path), overwrite)
    stated = Statement(labels, {}, scores, rejects, description, calibrate)
    network = copy.deepcopy(module).cpu().float()
    return _export_network(network, _described(ModelSpec((), input), stated), stated, Path(path))


def export_checkpoint(
    source: Path, path: Path, stated: Statement, network: str | None = None
) -> ModelSpec:
    """Write a checkpoint of `inkdigit train`, or the state dict of the named `network`."""
    state = load_checkpoint(source)
    spec = None
    if FORMAT_KEY in state:
        spec = msgspec.json.decode(state["spec"], type=ModelSpec | None)
    if spec and spec.network and network in (None, spec.network.name):
        own, spec = spec.network, _described(spec, stated)
        module = build_network(own, len(spec.labels) + spec.output.rejects)
    elif network:
        architecture = find_architecture(network)
        spec = _described(spec or ModelSpec((), architecture.input), stated)
        spec = replace(spec, network=None if ":" in network else Network(network))
        module = architecture.built(len(spec.labels) + spec.output.rejects)
    else:
        raise NetworkError(f"{source}: it does not say which network it is for. Pass --network.")
    # Training scripts often save the state dict beside their optimiser's.
    wrappers = ("weights", "state_dict", "model_state_dict", "model")
    weights = next((state[key] for key in wrappers if isinstance(state.get(key), dict)), state)
    # DataParallel and torch.compile put these before every weight's name.
    for prefix in ("_orig_mod.", "module.", "_orig_mod."):
        if weights.keys() != module.state_dict().keys():
            consume_prefix_in_state_dict_if_present(weights, prefix)
    try:
        module.load_state_dict(weights)
    except RuntimeError as error:
        raise NetworkError(
            f"{source}: its weights are not those of that network with {len(spec.labels)} labels. "
            + " ".join(str(error).split())
        ) from None
    return _export_network(module, spec, stated, path)


def export_onnx(source: Path, path: Path, stated: Statement) -> ModelSpec:
    """Write a servable copy of an ONNX file. One of ours keeps whatever is not stated anew."""
    try:
        return _export_onnx(source, path, stated)
    except (ExportError, NetworkError) as error:
        raise ExportError(f"{source}: {error}") from None


def _export_onnx(source: Path, path: Path, stated: Statement) -> ModelSpec:
    model = read_onnx(source)
    is_ours = read_metadata(model, SPEC_KEY) is not None
    if is_ours:
        spec = read_spec(model)
    elif "preprocessing" in stated.input:
        spec = ModelSpec((), Input(**declared_input(model)))
    else:
        raise ExportError(
            "state how it wants its images: --preprocessing ink (the writing alone, centred, as "
            "in MNIST) or --preprocessing resize (the whole picture)."
        )
    spec = _described(spec, stated)
    check_spec(spec)
    scorer = partial(original_scores, model, wanted=spec.input)
    spec, tiles = _completed(spec, stated, scorer)
    if is_ours:
        write_model(model, spec, tiles, scorer, path)
        return spec
    ends = to_tensor(tiles[:1], spec.input).shape[1:], len(spec.labels) + spec.output.rejects
    try:
        write_model(whole_batch(model, *ends), spec, tiles, scorer, path)
    except ExportError:
        # A loop suits any graph, but is slower, so it is only for those that fix or mix a batch.
        write_model(one_at_a_time(model, *ends), spec, tiles, scorer, path)
    return spec


def _export_network(
    network: nn.Module, spec: ModelSpec, stated: Statement, path: Path
) -> ModelSpec:
    check_fit(network, spec)
    spec, tiles = _completed(spec, stated, partial(predict, network, wanted=spec.input))
    export(network, spec, tiles, path)
    return spec


def _described(spec: ModelSpec, stated: Statement) -> ModelSpec:
    labels = tuple(map(str, stated.labels)) or spec.labels
    if not labels:
        raise ExportError("The model needs its labels, in the order of its scores. Pass --labels.")
    wanted = replace(spec.input, **stated.input)
    return replace(
        spec,
        labels=labels,
        input=wanted,
        output=Output(spec.output.scores, stated.rejects or spec.output.rejects),
        # Thresholds and figures hold only for the input that they were measured with.
        calibration=spec.calibration if wanted == spec.input else None,
        figures=spec.figures if wanted == spec.input else {},
        description=stated.description or spec.description,
    )


def _completed(spec: ModelSpec, stated: Statement, scorer: Scorer) -> tuple[ModelSpec, Pixels]:
    """Return the spec with its kind of scores and its calibration, and tiles to check it on."""
    tiles = _drawn_digits(spec.input)
    scores = scorer(tiles)
    check_columns(scores, len(tiles), spec)
    spec = replace(spec, output=Output(_kind_of(scores, stated.scores), spec.output.rejects))
    if (data := stated.calibration_data) is None:
        return spec, tiles

    dataset = data if isinstance(data, Dataset) else open_dataset(data)
    # Where there is a test split, the model has most likely learnt the rest by heart.
    samples = dataset.test or dataset.samples
    chosen = np.random.default_rng(0).permutation(len(samples))[:_MOST_CALIBRATED_ON]
    examples = examples_for([samples[index] for index in chosen], spec.input, spec.labels)
    labelled = examples.targets < len(spec.labels)
    if not labelled.any():
        raise DataError(
            f"{dataset.name}: it has no readable image with one of the model's labels, which are "
            f"{' '.join(spec.labels)}. Its own are {' '.join(dataset.labels)}."
        )
    logits = to_logits(scorer(examples.tiles), spec)
    guesses = logits[labelled, : len(spec.labels)].argmax(axis=1)
    accuracy = float(np.mean(guesses == examples.targets[labelled]))
    spec = replace(
        spec,
        calibration=calibrate(logits, examples.targets, len(spec.labels)),
        figures=spec.figures | {"calibration accuracy": accuracy},
    )
    return spec, examples.tiles


def _kind_of(scores: NDArray[np.float32], stated: Scores | None) -> Scores:
    if not np.isfinite(scores).all():
        raise ExportError("Some of its scores are not numbers. Check the mean and the spread.")
    if scores.shape[1] == 1:
        raise ExportError("It gives one score, so it has no way to doubt. It needs two or more.")
    add_up = scores.min() >= 0 and np.allclose(scores.sum(axis=1), 1, atol=0.02)
    seen: Scores = "probabilities" if add_up else "logits"
    if stated not in (None, seen):
        raise ExportError(
            f"Its scores are stated to be {stated}, but they {'do' if add_up else 'do not'} lie "
            f"between 0 and 1 and add up to 1. Pass --scores {seen}."
        )
    return seen


def _drawn_digits(wanted: Input) -> Pixels:
    shapes = [shape for shapes in latin_shapes.DIGITS.values() for shape in shapes]
    digits = Ingredient(0, 1, pictured(partial(draw_shape, shapes)))
    return synthesise([digits], CHECKED_TILES, wanted, np.random.default_rng(0)).tiles
