"""The `audit` command, which lists the audit trail."""

from typing import Annotated

import typer

from monitor.cli.options import AsJson, ConfigFile, Project, Since, Until, opened
from monitor.cli.output import print_json, print_table, remark
from monitor.core.projects import ALL_PROJECTS

app = typer.Typer()
PAGE_SIZE = 1000


@app.command()
def audit(
    since: Since = None,
    until: Until = None,
    project: Project = None,
    who: Annotated[str | None, typer.Option(help="Only this person's or token's entries.")] = None,
    action: Annotated[str | None, typer.Option(help="Only this action, such as label.save, or just label.")] = None,
    target: Annotated[str | None, typer.Option(help="Only entries about this id or name.")] = None,
    user: Annotated[str | None, typer.Option(help="Only entries about the customer with this user id.")] = None,
    session: Annotated[str | None, typer.Option(help="Only entries about this session.")] = None,
    value: Annotated[str | None, typer.Option(help="Only entries about this e-mail address or phone.")] = None,
    as_json: AsJson = False,
    config: ConfigFile = None,
) -> None:
    """List who did what, oldest first."""
    from monitor.access.audit_trail import AuditFilter, read_audit
    from monitor.maintenance.person import identify_person
    from monitor.privacy.audit_target import customer_target
    from monitor.store.scope import parse_scope

    with opened(config) as monitor:
        if user or session or value:
            person = identify_person(monitor, ALL_PROJECTS, user, session, value)
            target = customer_target(monitor.key, person.kind, person.id)
        wanted, cursor = AuditFilter(who=who, action=action, target=target), None
        scope = parse_scope(ALL_PROJECTS, monitor.now(), since, until, project)
        while True:
            page = read_audit(monitor, scope, wanted, cursor, PAGE_SIZE)
            if as_json:
                print_json(entry.model_dump() for entry in page.items)
            elif page.items:
                rows = (
                    [e.time[:19].replace("T", " "), e.who, e.action, e.project, e.target, e.detail] for e in page.items
                )
                print_table(["time (UTC)", "who", "action", "project", "target", "detail"], rows)
            else:
                remark("No entry matches.")
            if not (cursor := page.next):
                return
