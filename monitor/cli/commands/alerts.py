"""Listing alerts, and acting on them."""

from typing import Annotated, Any

import typer

from monitor.cli.options import AsJson, ConfigFile, Environment, Project, Since, Until, opened
from monitor.cli.output import print_json, print_table, remark, segment_name
from monitor.core.projects import ALL_PROJECTS

app = typer.Typer()
group = typer.Typer(invoke_without_command=True)
app.add_typer(group, name="alerts")

AlertId = Annotated[str, typer.Argument(metavar="ID", help="As `turnwatch alerts` lists it.")]
Note = Annotated[str | None, typer.Option(help="Kept with the alert.")]


@group.callback()
def alerts(
    context: typer.Context,
    since: Since = None,
    until: Until = None,
    project: Project = None,
    environment: Environment = None,
    as_json: AsJson = False,
    config: ConfigFile = None,
) -> None:
    """List alerts, past ones too, or act on one."""
    context.obj = config
    if context.invoked_subcommand:
        return
    from monitor.alerts.records import list_alerts
    from monitor.store.scope import parse_scope

    with opened(config) as monitor:
        scope = parse_scope(ALL_PROJECTS, monitor.now(), since, until, project, environment)
        with monitor.store.read() as db:
            records = list_alerts(db, scope, monitor.config.public_url)
        if as_json:
            print_json(records)
            return
        from monitor.alerts.detection.readiness import readiness

        shown = (row for row in readiness(monitor) if project in (None, row["project"]))
        learning = [row for row in shown if row["state"] == "learning" and environment in (None, row["environment"])]
    if records:
        print_table(["id", "state", "since", "where", "what", "suspects"], map(_row, records))
    else:
        remark("No alerts.")
    for row in learning:
        place = f"{row['project']}/{row['environment']}"
        remark(f"{row['judge']} in {place} is still learning: it needs {row['verdicts_needed']} more verdicts.")


def _row(alert: dict[str, Any]) -> list[str]:
    state = "acknowledged" if alert["state"] == "firing" and alert["acknowledged_at"] else alert["state"]
    place = f"{alert['project']}/{alert['environment']}" if alert["project"] else "everywhere"
    suspects = map(segment_name, alert["suspects"][:3])
    return [alert["id"], state, alert["since"][:16].replace("T", " "), place, alert["summary"], "; ".join(suspects)]


@group.command()
def acknowledge(context: typer.Context, alert_id: AlertId, note: Note = None, config: ConfigFile = None) -> None:
    """Say that someone is on it, which stops reminders."""
    from monitor.alerts import actions

    with opened(config or context.obj) as monitor:
        remark(f"Acknowledged: {actions.acknowledge(monitor, alert_id, note)['summary']}")


@group.command()
def silence(
    context: typer.Context,
    alert_id: AlertId,
    hours: Annotated[float, typer.Option(help="For how long. 0 ends a silence.")] = 24,
    note: Note = None,
    config: ConfigFile = None,
) -> None:
    """Send nothing new about the alert's judge or measure for a time."""
    from monitor.alerts import actions

    with opened(config or context.obj) as monitor:
        until = actions.silence(monitor, alert_id, hours, note)["silenced_until"]
    remark(f"Silenced until {until[:16].replace('T', ' ')} UTC." if until else "The silence has ended.")


@group.command()
def accept(context: typer.Context, alert_id: AlertId, note: Note = None, config: ConfigFile = None) -> None:
    """Take the new level as normal."""
    from monitor.alerts import actions

    with opened(config or context.obj) as monitor:
        remark(f"Accepted as normal: {actions.accept(monitor, alert_id, note)['summary']}")
