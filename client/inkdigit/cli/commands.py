"""Loads subcommands on demand, and turns their errors into one line and an exit status."""

import re
from importlib.metadata import entry_points, requires
from typing import Any

import click

from inkdigit import ServerError
from inkdigit.cli.exits import Exit
from inkdigit_engine.errors import InkdigitError
from inkdigit_engine.shell.escaping import escape

ENTRY_POINTS = "inkdigit.commands"


class Commands(click.Group):
    """`--help` loads every command's module, so each imports its heavy libraries when it runs."""

    def main(self, *args: Any, **settings: Any) -> Any:
        # On Windows click would read `scan[1].png` as a pattern, and so open `scan1.png`.
        settings["windows_expand_args"] = False
        return super().main(*args, **settings)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(entry_points(group=ENTRY_POINTS).names)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for entry in entry_points(group=ENTRY_POINTS, name=cmd_name):
            try:
                command: click.Command = entry.load()
            except ModuleNotFoundError as error:
                return _not_installed(cmd_name, error)
            return command
        return None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            message, status = "Interrupted.", Exit.INTERRUPTED
        except ServerError as error:
            message, status = f"Error: {error}", Exit.NO_SERVER
        except InkdigitError as error:
            message, status = f"Error: {error}", Exit.WRONG_CALL
        except ModuleNotFoundError as error:
            if not (extra := _extra_with(error.name or "")):
                raise
            message, status = (
                f"Error: This use of `inkdigit {ctx.invoked_subcommand}` needs {error.name}. "
                f'In a clone of inkdigit, run: pip install ".[{extra}]"',
                Exit.WRONG_CALL,
            )
        click.echo(escape(" ".join(message.splitlines())), err=True)
        ctx.exit(status)


def _not_installed(name: str, error: ModuleNotFoundError) -> click.Command:
    """Return a command that fails only when it is run, so that `--help` still lists the rest."""

    @click.command(
        name,
        help=f"Needs {error.name}, which is not installed.",
        add_help_option=False,
        context_settings={"ignore_unknown_options": True, "allow_extra_args": True},
    )
    def command() -> None:
        raise error

    return command


def _extra_with(module: str) -> str | None:
    """Return the name of our extra that installs `module`. `dev` includes the others."""
    pattern = rf"^{re.escape(module.partition('.')[0])}(?![\w-]).*extra == .(?!dev)([\w-]+)"
    found = re.search(pattern, "\n".join(requires("inkdigit") or []), re.MULTILINE)
    return found[1] if found else None
