"""The `failures` command, which lists failure modes."""

from typing import TYPE_CHECKING, Annotated, get_args

import typer

from monitor.cli.options import AsJson, ConfigFile, Environment, Project, Since, Until, opened
from monitor.cli.output import print_json, print_table, remark, segment_name

if TYPE_CHECKING:
    from monitor.failures.records import FailureModeRecord

app = typer.Typer()


@app.command()
def failures(
    since: Since = None,
    until: Until = None,
    project: Project = None,
    environment: Environment = None,
    state: Annotated[list[str] | None, typer.Option(help="Only modes that are open, fixed, back or ignored.")] = None,
    limit: Annotated[int, typer.Option(min=1, help="List at most this many.")] = 1000,
    as_json: AsJson = False,
    config: ConfigFile = None,
) -> None:
    """List what is going wrong: the failure modes, the largest first."""
    from monitor.config.section import suggest
    from monitor.core.errors import InputError
    from monitor.core.projects import ALL_PROJECTS
    from monitor.failures.records import list_modes
    from monitor.store.failure_modes import State
    from monitor.store.scope import parse_scope

    for unknown in set(state or ()) - set(get_args(State)):
        raise InputError(f"--state: unknown state '{unknown}'. {suggest(unknown, list(get_args(State)))}")
    with opened(config) as monitor, monitor.store.read() as db:
        scope = parse_scope(ALL_PROJECTS, monitor.now(), since, until, project, environment)
        found = list_modes(db, monitor.key, scope, states=state or (), limit=limit)
    if as_json:
        print_json(record.model_dump() for record in found.items)
    elif found.items:
        headers = ["id", "project", "state", "failure mode", "turns", "users", "rate (95% interval)", "mostly in"]
        print_table(headers, map(_row, found.items))
    else:
        remark("No failure modes.")
    if found.total > limit:
        remark(f"{found.total - limit:,} smaller modes are not listed; raise --limit.")
    if found.ungrouped.waiting or found.ungrouped.one_offs:
        remark(f"In no mode: {found.ungrouped.waiting:,} not yet grouped, {found.ungrouped.one_offs:,} one-offs.")


def _row(mode: "FailureModeRecord") -> list[object]:
    rate = "unknown" if mode.rate is None else f"{mode.rate:.2%} ({mode.low:.2%}–{mode.high:.2%}) of {mode.n:,}"
    suspects = "; ".join(map(segment_name, mode.suspects[:2]))
    return [mode.id, mode.project, mode.state, mode.title, mode.count, mode.users, rate, suspects]
