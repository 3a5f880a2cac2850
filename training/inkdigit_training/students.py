"""Where training starts: a new network, or the one in a model file."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from msgspec.structs import replace
from safetensors import SafetensorError
from torch import Tensor, nn

from inkdigit_engine.catalog import Catalog
from inkdigit_engine.classifier import Classifier
from inkdigit_engine.model_file import Input, ModelSpec, Network, Output, parse_graph
from inkdigit_training.datasets import match_labels
from inkdigit_training.errors import DataError, NetworkError
from inkdigit_training.export import stored_weights
from inkdigit_training.fitting import Schedule
from inkdigit_training.misfits import check_fit
from inkdigit_training.networks import build_network, find_architecture

# Below this many images, twice the width takes three times as long and reads no better.
_IMAGES_FOR_FULL_WIDTH = 5000


@dataclass(frozen=True)
class Student:
    network: nn.Module
    spec: ModelSpec
    schedule: Schedule | None = None
    """The network's own, if it has one."""
    teacher: Classifier | None = None
    """The model that it starts as, whose answers it must not forget."""

    @property
    def added(self) -> tuple[str, ...]:
        """The labels that the teacher lacks."""
        return self.spec.labels[len(self.teacher.spec.labels) :] if self.teacher else ()


def new_student(name: str | None, labels: tuple[str, ...], images: int) -> Student:
    """Return the network of that name, or one that suits the number of images."""
    if len(labels) < 2:
        raise DataError(
            f"A new model needs two labels or more, but the data has {len(labels)}. "
            "Put the images of each label in a folder named for it."
        )
    architecture = find_architecture(name or "deep")
    arguments = {"width": 16} if name is None and images < _IMAGES_FOR_FULL_WIDTH else {}
    rejects = architecture.schedule is None and can_be_redrawn(architecture.input)
    network = architecture.built(len(labels) + rejects, **arguments)
    stored = None if ":" in architecture.name else Network(architecture.name, arguments)
    spec = ModelSpec(labels, architecture.input, Output(rejects=rejects), network=stored)
    check_fit(network, spec)
    return Student(network, spec, architecture.schedule)


def student_from(model: str, labels: Sequence[str]) -> Student:
    """Return a built-in model or an `.onnx` file as a network, with any labels that it lacks."""
    catalog = Catalog()
    teacher = catalog.get_or_open(model)
    old = teacher.spec
    known = match_labels(labels, old.labels)
    added = [label for label in labels if label not in known]
    spec = replace(old, labels=(*old.labels, *added), figures={})
    try:
        weights = stored_weights(parse_graph(catalog.paths.get(model, Path(model)).read_bytes()))
        if old.network is None or weights is None:
            raise NetworkError(
                f"{model} can't be fine-tuned: only a model of one of inkdigit's own networks "
                "keeps the weights for that. Train a new model instead."
            )
        network = build_network(old.network, len(spec.labels) + spec.output.rejects)
        fresh = network.state_dict()
        network.load_state_dict(
            {name: _grown(weights[name], fresh[name], len(old.labels)) for name in fresh}
        )
    except (KeyError, TypeError, ValueError, RuntimeError, SafetensorError) as error:
        raise NetworkError(f"{model}: its weights don't fit its network: {error}") from None
    return Student(network, spec, teacher=teacher)


def can_be_redrawn(wanted: Input) -> bool:
    """Return whether a tile holds the writing alone, so that it can be traced and varied."""
    return wanted.preprocessing == Input().preprocessing


def _grown(old: Tensor, fresh: Tensor, labels: int) -> Tensor:
    """Return a last layer's weights with rows for the added labels, before "none of them"."""
    if old.shape == fresh.shape:
        return old
    # The mean of the rows scores below the best of them, so the model starts out as it was.
    rows = old.mean(0, keepdim=True).expand(len(fresh) - len(old), *old.shape[1:])
    return torch.cat([old[:labels], rows, old[labels:]])
