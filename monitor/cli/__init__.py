"""The command line. A command imports what it needs when it runs, so that `--help` is quick."""

import io
import os
import pkgutil
import sys
from importlib import import_module

import typer

from monitor.cli import commands
from monitor.cli.options import ConfigFile

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for _module in pkgutil.iter_modules(commands.__path__):
    app.add_typer(import_module(f"{commands.__name__}.{_module.name}").app)


@app.callback()
def turnwatch(config: ConfigFile = None) -> None:
    """A production quality monitor for LLM applications. Try `turnwatch demo`."""
    if config:
        os.environ["TURNWATCH_CONFIG"] = str(config)


def main() -> None:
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
