"""`inkdigit models`."""

import json
from typing import Any

import click
import msgspec

from inkdigit.cli.options import Engine, client_options
from inkdigit.cli.output import legible_stdout
from inkdigit_engine.result import ModelInfo
from inkdigit_engine.shell.escaping import escape


@click.command("models")
@client_options
@click.option("-f", "--format", type=click.Choice(["table", "jsonl"]), default="table")
def list_models(format: str, **engine: Any) -> None:
    """List the models that can be asked for by name."""
    with Engine(**engine).open_client() as client:
        listed = client.models()
    stream = legible_stdout()
    for model in listed.models:
        default = model.name == listed.default
        if format == "jsonl":
            click.echo(json.dumps(msgspec.to_builtins(model) | {"default": default}), stream)
        else:
            click.echo("\n  ".join(map(escape, _describe(model, default))), stream)


def _describe(model: ModelInfo, default: bool) -> list[str]:
    notes = [f"version {model.version}"]
    if default:
        notes.append("default")
    if not model.calibrated:
        notes.append("uncalibrated")
    lines = [
        f"{model.name} ({', '.join(notes)})",
        model.description,
        f"Labels: {' '.join(model.labels)}",
    ]
    return [line for line in lines if line]
