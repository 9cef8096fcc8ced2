"""The `forget` command, which erases a person's data."""

import sys
from pathlib import Path
from typing import Annotated, Any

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
            counts = erasure.preview(monitor, person)
            if _is_empty(counts):
                print(erasure.advice_on_no_match(monitor, person, user or session), file=sys.stderr)
            typer.confirm(f"Erase {COUNTS.format(**counts)}?", abort=True, err=True)
        receipt = erasure.forget(monitor, person, actor).model_dump()
        advice = erasure.advice_on_no_match(monitor, person, user or session) if _is_empty(receipt) else None
        file = golden or usual_golden_file(monitor.config)
        cases = [case.id for case in erased_cases(monitor, file, remove=bool(golden))] if file else []
    receipt |= {"cases_removed": cases if golden else [], "cases_left": [] if golden else cases}
    if as_json:
        print_json([receipt])
        if advice:
            print(advice, file=sys.stderr)
        return
    print(advice or f"Erased {COUNTS.format(**receipt)}.")
    if golden:
        print(f"Removed {len(cases):,} cases from {golden}.", *cases, sep="\n  - ")
    elif cases:
        print(f"These cases are theirs. Run this again with --golden {file} to remove them:", *cases, sep="\n  - ")
    print("This could not reach:", *receipt["out_of_reach"], sep="\n  - ")


def _is_empty(receipt: dict[str, Any]) -> bool:
    return not any(receipt[name] for name in ("sessions", "turns", "other_traces", "feedback"))
