"""`inkdigit explain`."""

from pathlib import Path
from typing import Any

import click

from inkdigit.cli.exits import Exit
from inkdigit.cli.explain_folder import write_folder
from inkdigit.cli.options import Engine, client_options
from inkdigit.cli.output import legible_stdout
from inkdigit.cli.rows import DigitRow
from inkdigit_engine.shell.escaping import escape


@click.command()
@click.argument("image", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("-m", "--model", metavar="NAME|FILE", help="As for `inkdigit classify`.")
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="The folder to write to. By default, seven-explained for seven.jpg.",
)
@client_options
def explain(image: Path, model: str | None, output: Path | None, **engine: Any) -> None:
    """Draw every stage between one image and its answer.

    Writes a web page, and a PNG of each preprocessing step, stroke stage and layer.

    Exit status: as for `inkdigit classify`.
    """
    with Engine(**engine).open_client() as client:
        explanation = client.explain(image, model=model)
    page = write_folder(output or Path(f"{image.stem}-explained"), explanation, image)
    result, stream = explanation.result, legible_stdout()
    verdict = ", ".join(filter(None, [DigitRow.of(result).answer(), result.status]))
    for line in (f"{image}: {verdict}", explanation.reason, f"Open {page} to see each step."):
        click.echo(escape(line), stream)
    if result.error:
        raise click.exceptions.Exit(Exit.SOME_ERRORS)
