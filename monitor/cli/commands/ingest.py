"""Importing files."""

import sys
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from monitor.cli.options import ConfigFile, opened
from monitor.cli.output import remark

app = typer.Typer()


@app.command()
def ingest(
    files: Annotated[list[Path], typer.Argument(exists=True, dir_okay=False, allow_dash=True)],
    config: ConfigFile = None,
) -> None:
    """Import JSON Lines of turns or conversations. `-` is standard input."""
    from monitor.ingest.files import import_lines

    bad = 0
    with opened(config) as monitor:
        for path in files:
            with nullcontext(sys.stdin.buffer) if str(path) == "-" else path.open("rb") as lines:
                counts = import_lines(monitor, lines, partial(_complain, path))
            remark(f"{path}: {counts['read']:,} turns read, {counts['new']:,} new, {counts['bad']:,} bad lines")
            bad += counts["bad"]
    if bad:
        raise typer.Exit(2)


def _complain(path: Path, line: int, cause: str) -> None:
    remark(f"{path}, line {line}: {cause}")
