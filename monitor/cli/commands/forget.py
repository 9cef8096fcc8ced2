"""The `forget` command, which erases a person's data."""

from pathlib import Path
from typing import Annotated

import typer

from monitor.cli.options import AsJson, ConfigFile, Project, opened
from monitor.cli.output import print_json

app = typer.Typer()
COUNTS = "{turns:,} turns in {sessions:,} sessions, {other_traces:,} other traces, and {feedback:,} pieces of feedback"


@app.command()
def forget(
    user: Annotated[str | None, typer.Option(help="A user id, as the application sends it.")] = None,
    session: Annotated[str | None, typer.Option(help="A session id.")] = None,
    value: Annotated[str | None, typer.Option(help="An e-mail address or phone number that the person gave.")] = None,
    golden: Annotated[
        Path | None,
        typer.Option(exists=True, dir_okay=False, help="Also remove the person's cases from this golden file."),
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask for confirmation.")] = False,
    project: Project = None,
    as_json: AsJson = False,
    config: ConfigFile = None,
) -> None:
    """Permanently erase every session that one person took part in."""
    from monitor.core.actor import command_actor
    from monitor.maintenance import forget as erasure
    from monitor.maintenance.erased_cases import erased_cases, usual_golden_file
    from monitor.maintenance.person import identify_person

    with opened(config) as monitor:
        actor = command_actor()
        person = identify_person(monitor, actor.projects.narrowed_to(project), user, session, value)
        if not yes:
            typer.confirm(f"Erase {COUNTS.format(**erasure.preview(monitor, person))}?", abort=True, err=True)
        receipt = erasure.forget(monitor, person, actor).model_dump()
        file = golden or usual_golden_file(monitor.config)
        cases = [case.id for case in erased_cases(monitor, file, remove=bool(golden))] if file else []
    receipt |= {"cases_removed": cases if golden else [], "cases_left": [] if golden else cases}
    if as_json:
        print_json([receipt])
        return
    print(f"Erased {COUNTS.format(**receipt)}.")
    if golden:
        print(f"Removed {len(cases):,} cases from {golden}.", *cases, sep="\n  - ")
    elif cases:
        print(f"These cases are theirs. Run this again with --golden {file} to remove them:", *cases, sep="\n  - ")
    print("This could not reach:", *receipt["out_of_reach"], sep="\n  - ")
