"""Erasing a person."""

from pathlib import Path
from typing import Annotated

import typer

from monitor.cli.options import AsJson, ConfigFile, Project, opened
from monitor.cli.output import print_json

app = typer.Typer()


@app.command()
def forget(
    user: Annotated[str | None, typer.Option(help="A user id, as the application sends it.")] = None,
    session: Annotated[str | None, typer.Option(help="A session id.")] = None,
    value: Annotated[str | None, typer.Option(help="An e-mail address or phone that they gave.")] = None,
    golden: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="Remove their cases from it.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    project: Project = None,
    as_json: AsJson = False,
    config: ConfigFile = None,
) -> None:
    """Erase one person's whole sessions, for good."""
    from monitor import pipeline
    from monitor.maintenance import forget as erasure
    from monitor.maintenance.erased_cases import erased_cases, usual_golden_file

    with opened(config) as monitor:
        person = erasure.person_of(monitor, user, session, value, project)
        if not yes:
            found = erasure.find(monitor, person, pipeline.settle_all)
            typer.confirm(f"Erase {len(found.heads):,} turns in {found.sessions:,} sessions?", abort=True, err=True)
        receipt = erasure.forget(monitor, person, pipeline.settle_all)
        file = golden or usual_golden_file(monitor.config)
        cases = [case.id for case in erased_cases(monitor, file, remove=bool(golden))] if file else []
    receipt |= {"cases_removed": cases if golden else [], "cases_left": [] if golden else cases}
    if as_json:
        print_json([receipt])
        return
    print("Erased {turns:,} turns in {sessions:,} sessions, and {feedback:,} pieces of feedback.".format(**receipt))
    if golden:
        print(f"Removed {len(cases):,} cases from {golden}.", *cases, sep="\n  - ")
    elif cases:
        print(f"These cases are theirs. Run this again with --golden {file} to remove them:", *cases, sep="\n  - ")
    print("This could not reach:", *receipt["out_of_reach"], sep="\n  - ")
