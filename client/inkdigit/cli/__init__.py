"""The `inkdigit` command. Every subcommand is an entry point in the `inkdigit.commands` group."""

import click

from inkdigit.cli.commands import Commands
from inkdigit_engine.shell.environment import silence_decoders


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="inkdigit")
def main() -> None:
    """Read handwritten digits from phone photos, scans and drawings."""
    silence_decoders()
