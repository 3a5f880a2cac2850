"""`inkdigit study`. Each module `study_NAME` beside this one defines the subcommand `NAME`."""

import importlib
import pkgutil

import click

from inkdigit_training import cli

_PREFIX = "study_"


def _studies() -> list[click.Command]:
    modules = [module.name for module in pkgutil.iter_modules(cli.__path__)]
    return [
        getattr(importlib.import_module(f"{cli.__name__}.{name}"), name.removeprefix(_PREFIX))
        for name in modules
        if name.startswith(_PREFIX)
    ]


@click.group(commands=_studies())
def study() -> None:
    """Run an experiment, and write its table and pictures."""
