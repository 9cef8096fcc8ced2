"""The `harvest` command, which adds production failures to the golden file."""

import os
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from monitor.cli.options import AsJson, ConfigFile, Environment, Project, Since, Until, opened
from monitor.cli.output import print_json, remark
from monitor.core.projects import ALL_PROJECTS

app = typer.Typer()


@app.command()
def harvest(
    out: Annotated[Path, typer.Option(dir_okay=False, help="The golden file.")] = Path("golden.jsonl"),
    limit: Annotated[int, typer.Option(min=1, max=10_000, help="At most this many new cases.")] = 20,
    sample: Annotated[
        int | None, typer.Option(min=1, max=10_000, help="Add this many turns that went well, instead of failures.")
    ] = None,
    reviewed_only: Annotated[bool, typer.Option("--reviewed-only", help="Only cases that a person accepted.")] = False,
    failure_mode: Annotated[str | None, typer.Option(metavar="ID", help="Only cases of this failure mode.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the cases and write nothing.")] = False,
    server: Annotated[
        str | None, typer.Option(metavar="URL", help="Ask this server, with the token in TURNWATCH_TOKEN.")
    ] = None,
    since: Since = None,
    until: Until = None,
    project: Project = None,
    environment: Environment = None,
    as_json: AsJson = False,
    config: ConfigFile = None,
) -> None:
    """Add new production failures to the golden file as test cases, and print a summary in Markdown."""
    from monitor.core.actor import command_actor
    from monitor.core.errors import InputError
    from monitor.golden.harvest.review import audit_export
    from monitor.golden.harvest.selection import HarvestRequest, choose, harvest_into
    from monitor.golden.harvest.summary import summary
    from monitor.store.scope import parse_scope

    if sample and reviewed_only:
        raise InputError("--sample adds turns that nobody has reviewed; leave out it or --reviewed-only")
    if sample and failure_mode:
        raise InputError("--sample adds turns that went well; leave out it or --failure-mode")
    wanted = HarvestRequest(
        limit=sample or limit, typical=bool(sample), reviewed_only=reviewed_only, failure_mode=failure_mode
    )
    if server:
        from monitor.golden.harvest.remote import choose_on_server

        where = {"since": since, "until": until, "project": project, "environment": environment}
        ask = partial(choose_on_server, server, os.environ.get("TURNWATCH_TOKEN"), where)
        choice = harvest_into(out, wanted, ask, dry_run=dry_run)
    else:
        with opened(config) as monitor:
            scope = parse_scope(ALL_PROJECTS, monitor.now(), since, until, project, environment)
            choice = harvest_into(out, wanted, partial(choose, monitor, scope), dry_run=dry_run)
            audit_export(monitor, command_actor(), scope)
    (remark if as_json else print)(summary(choice, str(out), typical=bool(sample), dry_run=dry_run))
    if as_json:
        print_json(case.record() for case in choice.cases)
