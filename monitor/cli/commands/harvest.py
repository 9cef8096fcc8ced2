"""Harvesting failures."""

from pathlib import Path
from typing import Annotated

import typer

from monitor.cli.options import ConfigFile, Environment, Project, Since, Until, opened

app = typer.Typer()


@app.command()
def harvest(
    out: Annotated[Path, typer.Option(dir_okay=False, help="The golden file.")] = Path("golden.jsonl"),
    limit: Annotated[int, typer.Option(min=1, help="At most this many new cases.")] = 20,
    since: Since = None,
    until: Until = None,
    project: Project = None,
    environment: Environment = None,
    config: ConfigFile = None,
) -> None:
    """Append new failures to the golden file."""
    from exporters.golden import GoldenFileError, append_cases, read_cases
    from monitor.errors import InputError
    from monitor.harvest.cases import candidate_cases
    from monitor.report.scope import scope_of

    with opened(config) as monitor, monitor.store.read() as db:
        candidates = candidate_cases(db, scope_of(monitor.now(), since, until, project, environment))
    try:
        known = {case.id for case in read_cases(out)} if out.exists() else set()
        new = [case for case in candidates if case.id not in known][:limit]
        append_cases(out, new)
    except (GoldenFileError, OSError) as error:
        raise InputError(str(error)) from None
    print(f"Added {len(new)} cases to {out}.")
