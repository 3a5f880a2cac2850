"""Runs the recipe of a built-in model."""

import hashlib
import importlib
import pkgutil
import shutil
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

from inkdigit_engine.errors import UnknownModelError
from inkdigit_training import recipes
from inkdigit_training.fitting import Epoch
from inkdigit_training.trainer import WORK_SUFFIX, Outcome, remove_if_empty, work_folder


def recipe_names() -> list[str]:
    modules = [module.name for module in pkgutil.iter_modules(recipes.__path__)]
    return [name.replace("_", "-") for name in modules if not name.startswith("_")]


def rebuild(
    name: str,
    data: Path,
    fonts: Path,
    output: Path,
    *,
    seed: int,
    share: float,
    on_step: Callable[[str], None],
    on_epoch: Callable[[Epoch], None],
) -> Outcome:
    """Write the model to `output`. The same call goes on where an interrupted one stopped."""
    if name not in recipe_names():
        known = ", ".join(recipe_names())
        raise UnknownModelError(f"There is no recipe named {name!r}. The recipes: {known}.")
    recipe = importlib.import_module(f"{recipes.__name__}.{name.replace('-', '_')}").RECIPE
    run = version("inkdigit"), name, seed, share, _listing(data), _listing(fonts)
    work = work_folder(output) / hashlib.sha256(ascii(run).encode()).hexdigest()[:12]
    if work.exists():
        on_step(f"Resuming from {work}")

    history = []

    def record(epoch: Epoch) -> None:
        history.append(epoch)
        on_epoch(epoch)

    spec = recipe.train(
        data, fonts, output, work, seed=seed, share=share, on_step=on_step, on_epoch=record
    )
    shutil.rmtree(work, ignore_errors=True)
    remove_if_empty(work.parent)
    notes = tuple(f"{figure}: {value:.4f}" for figure, value in spec.figures.items())
    return Outcome(spec, history, notes=notes)


def _listing(folder: Path) -> list[tuple[str, int]]:
    """Return each file's name and size, except for training's own progress."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return sorted(
        (path.relative_to(folder).as_posix(), path.stat().st_size)
        for path in files
        if not any(part.endswith(WORK_SUFFIX) for part in path.parts)
    )
