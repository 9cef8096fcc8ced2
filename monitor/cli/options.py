"""Options that several commands share."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from monitor.runtime.context import Monitor

DIMENSION_CHOICES = "tag, topic, release, prompt, model, language, tool or metadata.KEY"
"""Spelled out, because importing the dimensions would make `--help` slow."""
ConfigFile = Annotated[
    Path | None,
    typer.Option("--config", envvar="TURNWATCH_CONFIG", help="The configuration file, if it is not turnwatch.yaml."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON Lines.")]
Since = Annotated[str | None, typer.Option(help="From this time: 2026-12-01, 2026-12-01T10:00Z, 6h or 7d.")]
Until = Annotated[str | None, typer.Option(help="Up to this time.")]
Project = Annotated[str | None, typer.Option(help="Only this project.")]
Environment = Annotated[str | None, typer.Option(help="Only this environment.")]


@contextmanager
def opened(config: Path | None) -> Iterator["Monitor"]:
    from monitor.config.loading import load_config
    from monitor.runtime.context import Monitor

    with closing(Monitor.open(load_config(config))) as monitor:
        yield monitor
