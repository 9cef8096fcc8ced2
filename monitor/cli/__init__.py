"""The command line. A command imports what it needs when it runs, so that `--help` is quick."""

import gc
import io
import os
import pkgutil
import sys
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from monitor.cli import commands
from monitor.cli.options import ConfigFile


class _Commands(TyperGroup):
    """Shows flags without a type. Typer would print `--help <bool>`, as if it took a value."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _hide_flag_types(self, ctx)
        return super().parse_args(ctx, args)


def _hide_flag_types(command: Any, ctx: Any) -> None:
    for parameter in command.get_params(ctx):
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
    for subcommand in getattr(command, "commands", {}).values():
        _hide_flag_types(subcommand, ctx)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"turnwatch {version('turnwatch')}")
        raise typer.Exit


Version = Annotated[bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")]

app = typer.Typer(cls=_Commands, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for _module in pkgutil.iter_modules(commands.__path__):
    app.add_typer(import_module(f"{commands.__name__}.{_module.name}").app)


@app.callback()
def turnwatch(config: ConfigFile = None, _version: Version = False) -> None:
    """A production quality monitor for LLM applications. Try `turnwatch demo`."""
    if config:
        os.environ["TURNWATCH_CONFIG"] = str(config)


def main() -> None:
    """Run the command line, and turn expected errors into one line and an exit code."""
    # At the default threshold, collecting garbage takes a fifth of the time that a command needs for its imports.
    gc.set_threshold(50_000, 10, 10)
    from monitor.core.errors import InputError, UnavailableError

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A pipe on Windows, or a bare locale, cannot take Cyrillic.
    try:
        app()
    except (InputError, UnavailableError) as error:
        print(f"turnwatch: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
    except OSError as error:
        print(f"turnwatch: {error.filename or 'error'}: {error.strerror or error}", file=sys.stderr)
        sys.exit(2 if error.filename else 1)
